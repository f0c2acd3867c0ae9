// Some moves wait for a query. Whenever its answer comes, what the user did last has the last word.

type Part = 'tab' | 'view' | 'instant' | 'selection';

/** Finds out where to go, from where the last move led, and gives the way there. */
export type Move = () => Go | Promise<Go | undefined>;
export type Go = () => void;

export class Turns {
  #last = Promise.resolve();
  #taken = 0;
  /** The turn of the move that is changing the state now. */
  #going: number | undefined;
  /** How many moves had been asked for when the user last set each part directly. */
  readonly #setAfter = new Map<Part, number>();

  /** Runs a move once those before it have ended. */
  take(move: Move): Promise<void> {
    const turn = ++this.#taken;
    const run = async () => {
      const go = await move();
      this.#going = turn;
      try {
        go?.();
      } finally {
        this.#going = undefined;
      }
    };
    return (this.#last = this.#last.then(run, run));
  }

  /** Asks to change a part of the state. Only a move is refused, where the user has set that part since. */
  claim(part: Part): boolean {
    if (this.#going !== undefined) return this.#going > (this.#setAfter.get(part) ?? 0);
    this.#setAfter.set(part, this.#taken);
    return true;
  }
}
