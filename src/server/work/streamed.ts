import type { Piece } from "./operations.js";
import type { CallHooks } from "./thread.js";

export interface Streamed<About> {
  about: About;
  body: ReadableStream<Uint8Array>;
}

/**
 * The pieces of a call as a stream, which holds the call back and can end it. This waits for the first piece, so
 * that an error before it can still be answered as one. Undefined if the call ends without any.
 */
export function streamed<About>(
  call: (hooks: CallHooks<Piece<About>>) => Promise<void>,
  signal: AbortSignal,
): Promise<Streamed<About> | undefined> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const writer = writable.getWriter();
  return new Promise((resolve, reject) => {
    const onNote = ({ about, bytes }: Piece<About>): Promise<void> => {
      resolve({ about, body: readable });
      return writer.write(bytes);
    };
    call({ signal, onNote })
      .then(
        () => {
          resolve(undefined);
          return writer.close();
        },
        (error) => {
          reject(error);
          return writer.abort(error);
        },
      )
      // The reader has left.
      .catch(() => {});
  });
}
