// A page shows an untrusted trace, so none of its requests runs before its arguments are checked.
import * as z from 'zod/mini';
import type { Reply } from './messages.ts';

type Signature<Call> = Call extends (...args: infer Args) => infer Result ? { args: Args; result: Result } : never;

export type Handlers<Requests> = {
  [Name in keyof Requests]: (
    ...args: Signature<Requests[Name]>['args']
  ) => Signature<Requests[Name]>['result'] | Promise<Signature<Requests[Name]>['result']>;
};

export type ArgumentSchemas<Requests> = {
  [Name in keyof Requests]: z.ZodMiniType<Signature<Requests[Name]>['args']>;
};

export const stripOptionsSchema = z.object({ stripPaths: z.boolean(), stripSource: z.boolean() });
export const locationSchema = z.object({ file: z.string().check(z.maxLength(4096)), line: z.nullable(z.int()) });

export const messageOf = (thrown: unknown): string => (thrown instanceof Error ? thrown.message : String(thrown));

export async function answerRequest<Requests>(
  schemas: ArgumentSchemas<Requests>,
  handlers: Handlers<Requests>,
  name: string,
  args: unknown,
): Promise<Reply> {
  const known = name as keyof Requests;
  const parsed = Object.hasOwn(schemas, name) ? schemas[known].safeParse(args) : undefined;
  if (!parsed?.success) return { error: 'Refused a malformed request.' };
  try {
    return { value: await Reflect.apply(handlers[known], handlers, parsed.data) };
  } catch (thrown) {
    return { error: messageOf(thrown) };
  }
}
