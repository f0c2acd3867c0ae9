import { Download, Image } from 'lucide-react';
import type { FindingView } from '../../db/queries/trace-source.ts';
import { useHost, useTrace } from '../state/context.ts';
import { streamName } from '../state/devices.ts';
import { withStreamNames } from '../state/stream-names.ts';
import { ActionButton } from '../ui/CopyButton.tsx';
import { usePalette } from '../ui/palette.ts';
import { useSize } from '../ui/useSize.ts';
import { layOutDiagram } from './diagram-layout.ts';
import { Diagram, type DiagramProps } from './Diagram.tsx';
import { findingText } from './finding-text.ts';
import { Poster } from './Poster.tsx';
import { download, toPng } from './to-png.ts';

/** With less room than this the whole picture shrinks. */
const NARROWEST = 600;
const POSTER_WIDTH = 760;

function useDiagram(found: FindingView, width: number): DiagramProps {
  const { overview } = useTrace();
  const finding = withStreamNames(found, overview);
  const layout = layOutDiagram(finding, width, (stream) => streamName(overview, stream) ?? 'another stream');
  return { finding, layout, palette: usePalette() };
}

export function FindingPicture({ finding }: { finding: FindingView }) {
  const [measure, { width }] = useSize();
  const diagram = useDiagram(finding, Math.max(width, NARROWEST));
  return (
    <div ref={measure} className="finding-picture">
      <svg
        role="img"
        aria-label="Finding diagram"
        aria-description={findingText(diagram.finding)}
        viewBox={`0 0 ${diagram.layout.width} ${diagram.layout.height}`}
      >
        <Diagram {...diagram} />
      </svg>
    </div>
  );
}

export function PictureButtons({ finding }: { finding: FindingView }) {
  const { saveImage } = useHost();
  const diagram = useDiagram(finding, POSTER_WIDTH);
  const draw = () => toPng(<Poster {...diagram} />);
  const copy = async () => navigator.clipboard.write([new ClipboardItem({ 'image/png': await draw() })]);
  async function save() {
    const [name, image] = [`${finding.kind}.png`, await draw()];
    if (saveImage) await saveImage({ name, png: new Uint8Array(await image.arrayBuffer()) });
    else download(name, image);
  }
  return (
    <>
      <ActionButton variant="quiet" icon={Image} label="Copy image" done="Copied" action={copy} />
      <ActionButton variant="quiet" icon={Download} label="Save image" action={save} />
    </>
  );
}
