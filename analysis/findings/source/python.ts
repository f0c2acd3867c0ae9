import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/python';
import { argumentsIn, childrenOf, type Excerpt, type Grammar, NAME } from './excerpt.ts';
import type { Statement } from './statement.ts';

export const PYTHON: Grammar = { opening: '', parse: (text) => parser.parse(text) };

const CONTAINER = /^(?:Array|Dictionary|Set|Tuple)(?:Comprehension)?Expression$/;
const CONTAINER_TYPES = ['list', 'dict', 'tuple'];
/** Attributes that describe a tensor, and do not use its memory. */
const DESCRIPTION = /^(?:shape|dtype|device|ndim|layout|requires_grad|is_\w+)$/;
/** CuPy enters a stream by its bare name, as other code enters these. */
const NOT_A_STREAM = /(?<!b)lock|mutex|ctx|context|cast/i;

const isBlock = (node: SyntaxNode): boolean => node.name === 'Body' || node.name === 'MatchBody';
const holdsStatements = (node: SyntaxNode | null): boolean =>
  node !== null && (node.type.isTop || node.name === 'Body' || node.name === 'StatementGroup');

/** All but the block beneath a header. */
const ownParts = (statement: SyntaxNode): SyntaxNode[] => childrenOf(statement).filter((part) => !isBlock(part));

export function pythonStatement(excerpt: Excerpt): Statement | null {
  const statements = excerpt
    .nodesOnLine()
    .filter((node) => holdsStatements(node.parent) && /(?:Statement|Definition)$/.test(node.name))
    .filter((node) => ownParts(node).some((part) => !part.name.endsWith('Definition') && excerpt.isOnLine(part)));
  const header = excerpt.nodesOnLine().findLast((node) => node.name === 'FunctionDefinition');
  const isHeader = header !== undefined && ownParts(header).some((part) => excerpt.isOnLine(part));
  const [first, last] = isHeader ? [header, header] : [statements[0], statements.at(-1)];
  if (!first || !last) return null;
  const assignment = last.name === 'AssignStatement' ? childrenOf(last) : [];
  const hasOneTarget = assignment[1]?.name === 'AssignOp' || assignment[1]?.name === 'TypeDef';
  return {
    firstLine: excerpt.lineAt(first.from),
    lastLine: excerpt.lineAt(last.to - 1),
    isDefinition: isHeader || first.name === 'DecoratedStatement',
    stream: enteredStream(excerpt, last),
    streamBlockLine: streamBlockLine(excerpt, last),
    inCapture: isInCapture(excerpt, last),
    calls: statements.flatMap((statement) => callsIn(excerpt, statement)),
    assigned: hasOneTarget ? excerpt.nameOf(assignment[0]) : undefined,
    makesContainer: hasOneTarget && isContainer(excerpt, assignment),
    deleted: statements
      .filter(({ name }) => name === 'DeleteStatement')
      .flatMap((statement) => childrenOf(statement).slice(1))
      .flatMap((target) => excerpt.nameOf(target) ?? []),
    used: statements.flatMap((statement) => valuesUsed(excerpt, statement)),
  };
}

function isContainer(excerpt: Excerpt, assignment: SyntaxNode[]): boolean {
  const [value, ...more] = assignment.slice(assignment.findLastIndex(({ name }) => name === 'AssignOp') + 1);
  if (!value) return false;
  const callee = value.name === 'CallExpression' ? excerpt.textOf(value.firstChild!) : '';
  return more.length > 0 || CONTAINER.test(value.name) || CONTAINER_TYPES.includes(callee);
}

/** By the innermost `with` around the statement, within its function, that enters one. */
function enteredStream(excerpt: Excerpt, statement: SyntaxNode): Statement['stream'] {
  for (let node = statement.parent; node && node.name !== 'FunctionDefinition'; node = node.parent) {
    if (node.name !== 'WithStatement') continue;
    const items = itemsOf(node);
    const called = items.map((item) => streamOfCall(excerpt, item)).findLast((stream) => stream !== undefined);
    if (called !== undefined) return called;
    const bare = items.flatMap((item) => (item.nextSibling?.name === 'as' ? [] : (excerpt.nameOf(item) ?? [])));
    const named = bare.findLast((name) => !NOT_A_STREAM.test(name) && !isOtherContext(excerpt, name, node));
    if (named) return streamBehind(excerpt, named, node) ?? named;
  }
  return undefined;
}

const STREAM_CONTEXT = new RegExp(String.raw`\.stream\s*[(,]\s*(?:stream\s*=\s*)?(${NAME})\s*\)`);

/** The text of each statement that assigns to a name before a use of it, in a scope that the use can see. */
function assignmentsTo(excerpt: Excerpt, name: string, use: SyntaxNode): string[] {
  const texts: string[] = [];
  excerpt.tree.iterate({
    to: use.from,
    enter({ node }) {
      if (node.name === 'FunctionDefinition' && node.to < use.from) return false;
      if (node.name === 'AssignStatement' && excerpt.nameOf(node.firstChild) === name) texts.push(excerpt.textOf(node));
      return true;
    },
  });
  return texts;
}

/** For a name that was given a stream's context, as in `entered = torch.cuda.stream(side)`, that stream. */
const streamBehind = (excerpt: Excerpt, name: string, use: SyntaxNode): string | undefined =>
  assignmentsTo(excerpt, name, use).flatMap((text) => STREAM_CONTEXT.exec(text)?.[1] ?? [])[0];

/** It was last given the result of a call that has nothing to do with streams, as in `saving = save_on_cpu()`. */
function isOtherContext(excerpt: Excerpt, name: string, use: SyntaxNode): boolean {
  const text = assignmentsTo(excerpt, name, use).at(-1) ?? '';
  return /\w\(/.test(text) && !/stream/i.test(text);
}

const itemsOf = (withStatement: SyntaxNode): SyntaxNode[] =>
  ownParts(withStatement).filter((_, index, parts) => ['with', ',', '('].includes(parts[index - 1]?.name ?? ''));

/** The innermost `with` around a statement, within its function, that has such an item. */
function enclosingWith(statement: SyntaxNode, hasItem: (item: SyntaxNode) => boolean): SyntaxNode | undefined {
  for (let node = statement.parent; node && node.name !== 'FunctionDefinition'; node = node.parent) {
    if (node.name === 'WithStatement' && itemsOf(node).some(hasItem)) return node;
  }
  return undefined;
}

function streamBlockLine(excerpt: Excerpt, statement: SyntaxNode): number | undefined {
  const entersStream = (item: SyntaxNode): boolean => {
    const entered = excerpt.textOf(item).replace(/(?<=\w)\([^()]*\)/g, '');
    return /stream(?!ing|er)/i.test(entered) || streamBehind(excerpt, entered, item) !== undefined;
  };
  const body = enclosingWith(statement, entersStream)?.getChild('Body');
  const first = body && childrenOf(body).find(({ name }) => name !== ':');
  return first ? excerpt.lineAt(first.from) : undefined;
}

function isInCapture(excerpt: Excerpt, statement: SyntaxNode): boolean {
  if (enclosingWith(statement, (item) => /\bcuda\.graph\(/.test(excerpt.textOf(item)))) return true;
  const marks = excerpt.text.slice(0, statement.from).match(/\.(?:capture_(?:begin|end)|(?:begin|end)_capture)\(/g);
  return marks?.at(-1)?.includes('begin') ?? false;
}

function callsIn(excerpt: Excerpt, statement: SyntaxNode): string[] {
  const calls: string[] = [];
  for (const part of ownParts(statement)) {
    const cursor = part.cursor();
    do if (cursor.name === 'CallExpression') calls.push(/\w*$/.exec(excerpt.textOf(cursor.node.firstChild!))![0]);
    while (cursor.next() && cursor.from < part.to);
  }
  return calls;
}

function streamOfCall(excerpt: Excerpt, item: SyntaxNode): Statement['stream'] {
  if (item.name !== 'CallExpression') return undefined;
  const callee = excerpt.textOf(item.firstChild!).split('.').at(-1);
  if (callee === 'stream' || callee === 'StreamContext') {
    return excerpt.nameOf(argumentsIn(item.getChild('ArgList'))[0]?.at(-1)) ?? null;
  }
  const alias = item.firstChild!.name === 'VariableName' ? streamBehind(excerpt, callee!, item) : undefined;
  if (alias) return alias;
  if (callee !== 'Stream' && callee !== 'ExternalStream') return undefined;
  return (item.nextSibling?.name === 'as' && excerpt.nameOf(item.nextSibling.nextSibling)) || null;
}

function valuesUsed(excerpt: Excerpt, statement: SyntaxNode): string[] {
  const variables: SyntaxNode[] = [];
  for (const part of ownParts(statement)) {
    const cursor = part.cursor();
    do if (cursor.name === 'VariableName') variables.push(cursor.node);
    while (cursor.next() && cursor.from < part.to);
  }
  const local = new Set(variables.filter(isBoundHere).map((variable) => excerpt.textOf(variable)));
  return variables.flatMap((variable) =>
    local.has(excerpt.textOf(variable)) ? [] : (valueAt(excerpt, variable) ?? []),
  );
}

/** A loop's, a comprehension's or a lambda's own variable, which does not exist before the statement. */
function isBoundHere(variable: SyntaxNode): boolean {
  if (variable.parent?.name === 'ParamList') return variable.prevSibling?.name !== 'AssignOp';
  let before = (variable.parent?.name === 'TupleExpression' ? variable.parent : variable).prevSibling;
  while (before && [',', 'VariableName', 'TupleExpression'].includes(before.name)) before = before.prevSibling;
  return before?.name === 'for';
}

/** The longest name that begins with a variable, less a method or a description, unless it is only assigned to. */
function valueAt(excerpt: Excerpt, variable: SyntaxNode): string | undefined {
  const isCalled = (node: SyntaxNode) => node.nextSibling?.name === 'ArgList';
  let value = variable;
  for (let whole = value.parent; whole?.name === 'MemberExpression' && excerpt.nameOf(whole); whole = value.parent) {
    if (isCalled(whole) || DESCRIPTION.test(excerpt.textOf(whole.lastChild!))) break;
    value = whole;
  }
  const isTarget = ['AssignOp', 'TypeDef'].includes(value.nextSibling?.name ?? '');
  if (isCalled(value)) return undefined;
  // Assigning to an element writes its holder.
  if (isTarget) return value.lastChild?.name === 'Subscript' ? excerpt.nameOf(value.firstChild) : undefined;
  return excerpt.nameOf(value);
}
