// Protection against repeated input: double clicks, double key presses and key auto-repeat.

/** Longer than the default double-click interval of 500 ms, and shorter than any clip. */
const MIN_VIEW_MILLISECONDS = 600;

/**
 * Blocks input until a clip has been on screen for MIN_VIEW_MILLISECONDS.
 * Earlier input was aimed at whatever the page showed before, so it must not apply to this clip.
 */
export class InputGate {
  #openedAt = Infinity;
  #generation = 0;

  /** The buttons of `container` that have `data-gated` are disabled while the gate is closed. */
  constructor(container) {
    this.container = container;
  }

  /** Close the gate. The timer starts at the next frame, so it does not run in a hidden tab. */
  restart() {
    const generation = ++this.#generation;
    this.#setOpenedAt(Infinity);
    requestAnimationFrame(() => setTimeout(() => {
      if (generation === this.#generation) this.#setOpenedAt(performance.now());
    }, MIN_VIEW_MILLISECONDS));
  }

  /** Whether `event` occurred after the gate opened. It may have been queued since before then. */
  acceptsEvent(event) {
    return event.timeStamp >= this.#openedAt;
  }

  /** Wrap `listener` so that it ignores the events that the gate does not accept. */
  guardListener(listener) {
    return (event) => this.acceptsEvent(event) && listener(event);
  }

  updateButtons() {
    const isClosed = this.#openedAt === Infinity;
    for (const button of this.container.querySelectorAll("[data-gated]")) button.ariaDisabled = isClosed;
  }

  #setOpenedAt(time) {
    this.#openedAt = time;
    this.updateButtons();
  }
}

/** Wrap the async function `task` so that calls are ignored while an earlier one is pending. */
export function ignoreWhilePending(task) {
  let isPending = false;
  return async (...args) => {
    if (isPending) return;
    isPending = true;
    try {
      await task(...args);
    } finally {
      isPending = false;
    }
  };
}

/** Whether a key event belongs to an input method. Safari reports this only through `keyCode`. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Cancel an auto-repeated Enter, and the second click of a double click, on every control. */
export function suppressRepeatedInput() {
  const cancelEvent = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && cancelEvent(event), true);
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button:not(.play-toggle), .choices")) cancelEvent(event);
  }, true);
}
