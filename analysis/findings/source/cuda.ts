import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/cpp';
import { argumentsIn, type Excerpt, type Grammar } from './excerpt.ts';
import type { Statement } from './statement.ts';

export const CUDA_CPP: Grammar = {
  opening: 'void excerpt() {',
  // C++ has no `kernel<<<…>>>(…)`, so the parser is shown `kernel(…)(…)`, of the same length.
  parse: (text) => parser.parse(text.replace(/<<<([^;]*?)>>>/g, '(  $1  )')),
};

const SIMPLE_STATEMENTS = ['ExpressionStatement', 'Declaration', 'ReturnStatement'];
const ENDS_IN_STREAM =
  /^(?:::)?(?:cu\w+Async|cu\w*GraphLaunch|cudaLaunch(?:Cooperative)?Kernel|nccl\w+|cub::Device\w+::\w+)$/;
const THRUST_POLICY = /\bpar(?:_nosync)?\b.*\.on$/s;

export function cudaStatement(excerpt: Excerpt): Statement {
  const nodes = excerpt.nodesOnLine();
  const innermost = nodes.findLast(({ name }) => SIMPLE_STATEMENTS.includes(name) || name === 'CompoundStatement');
  // A closing brace runs destructors, and is no part of the statement that its block belongs to.
  const statement = innermost?.name === 'CompoundStatement' ? undefined : innermost;
  const isWhole = statement !== undefined && excerpt.textOf(statement).endsWith(';');
  const calls = nodes.filter(({ name }) => name === 'CallExpression');
  return {
    firstLine: excerpt.lineAt(Math.min(statement?.from ?? Infinity, excerpt.from)),
    lastLine: excerpt.lineAt(isWhole ? statement.to : excerpt.to),
    isDefinition: false,
    stream: calls.map((call) => excerpt.nameOf(streamArgument(excerpt, call))).find((name) => name !== undefined),
    assigned: undefined,
    makesContainer: false,
    deleted: [],
    used: [],
  };
}

const argumentsOf = (call: SyntaxNode): SyntaxNode[] => argumentsIn(call.getChild('ArgumentList')).flat();

function streamArgument(excerpt: Excerpt, call: SyntaxNode): SyntaxNode | undefined {
  const [callee, values] = [call.firstChild!, argumentsOf(call)];
  const configuration = callee.getChild('ArgumentList');
  if (configuration && excerpt.textOf(configuration).startsWith('<<<')) return argumentsOf(callee)[3];
  if (ENDS_IN_STREAM.test(excerpt.textOf(callee))) return values.length > 1 ? values.at(-1) : undefined;
  const isPolicy = (node?: SyntaxNode) =>
    node?.name === 'CallExpression' && THRUST_POLICY.test(excerpt.textOf(node.firstChild!));
  const policy = [call, values[0]].find(isPolicy);
  return policy && argumentsOf(policy)[0];
}
