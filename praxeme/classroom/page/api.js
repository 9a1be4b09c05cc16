// The HTTP client, and the lesson state that all views share.

export const STALE_STATE_STATUS = 409;

/** Send a GET request, or a POST if `body` is given. Throws an Error with the server's message. */
export async function sendRequest(path, body) {
  const options = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The classroom does not answer. Start `praxeme classroom` again: earlier answers are safe.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error ?? "The classroom failed. Its terminal says why.";
  throw Object.assign(new Error(message), { status: response.status });
}

export const fetchJson = async (path, body) => (await sendRequest(path, body)).json();

export const buildRunPath = (resource, run) => `runs/${resource}?${new URLSearchParams({ run })}`;

const tabChannel = new BroadcastChannel("lessons");

/** Dispatches a "change" event whenever `state` is replaced. */
class LessonStore extends EventTarget {
  number = null;
  state = null;

  buildPath(suffix = "") {
    return `lessons/${this.number}${suffix}`;
  }

  async refreshState() {
    const previous = this.state, fetched = await fetchJson(this.buildPath());
    // An edit that completed during the request has already set a newer state.
    if (this.state === previous) this.#setState(fetched);
  }

  /** Post an edit. If the server rejects its token, load the current state and rethrow. */
  async postEdit(path, body) {
    try {
      this.#setState(await fetchJson(path, body));
      tabChannel.postMessage(this.number);
    } catch (error) {
      if (error.status === STALE_STATE_STATUS) await this.refreshState();
      throw error;
    }
  }

  #setState(state) {
    if (state.token === this.state?.token) return;
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}

export const lesson = new LessonStore();

tabChannel.onmessage = ({ data }) => data === lesson.number && lesson.refreshState();
