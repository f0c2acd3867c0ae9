import { type Emit, type Frame, type FrameId, NO_STACK, type StackId } from '../../analysis/events.ts';
import { LIMITS } from '../limits.ts';
import { PairTable } from './pair-table.ts';

export function clipName(name: string): string {
  return name.length > LIMITS.nameLength ? `${name.slice(0, LIMITS.nameLength)}…` : name;
}

/** Numbers one process's frames and stacks, sharing common callers, and declares each once. */
export class StackTable {
  private readonly frames: Frame[] = [];
  private readonly frameIds = new Map<string, FrameId>();
  private readonly nodes = new PairTable();
  private declaredFrames = 0;
  private declaredNodes = 0;

  get isEmpty(): boolean {
    return this.nodes.size === 0;
  }

  frameId({ file, line, function: name, language }: Frame): FrameId {
    const frame = {
      file: clipName(file),
      line: Number.isSafeInteger(line) && line! > 0 ? line : null,
      function: clipName(name),
      language,
    };
    const key = `${language}\0${frame.line}\0${frame.file}\0${frame.function}`;
    let id = this.frameIds.get(key);
    if (id === undefined) this.frameIds.set(key, (id = this.frames.push(frame)));
    return id;
  }

  /** The stack of `frame` called from `caller`. */
  push(caller: StackId, frame: FrameId): StackId {
    return this.nodes.id(caller, frame);
  }

  stackId(innermostFirst: readonly Frame[]): StackId {
    return innermostFirst.reduceRight((caller, frame) => this.push(caller, this.frameId(frame)), NO_STACK);
  }

  /** Innermost first. */
  frameIdsOf(stack: StackId): FrameId[] {
    const ids = [];
    for (let node = stack; node !== NO_STACK; node = this.nodes.first(node)) ids.push(this.nodes.second(node));
    return ids;
  }

  /** Emits whatever was added since the last call. */
  declare(emit: Emit): void {
    while (this.declaredFrames < this.frames.length) {
      const frame = this.frames[this.declaredFrames++]!;
      emit({ type: 'frame', id: this.declaredFrames, ...frame });
    }
    while (this.declaredNodes < this.nodes.size) {
      const id = ++this.declaredNodes;
      emit({ type: 'stack', id, frame: this.nodes.second(id), parent: this.nodes.first(id) });
    }
  }
}
