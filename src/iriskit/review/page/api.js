// Requests to the server. Addresses are relative, so each carries the page's secret.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isStale = status === 409;
  }
}

async function send(address, options) {
  let response;
  try {
    response = await fetch(`api/${address}`, options);
  } catch {
    throw new Refusal("The server has stopped. Start `iriskit review` again, and open its new address.");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refusal(isJson ? (await response.json()).error : await response.text(), response.status);
}

export async function get(name, query = {}) {
  return (await send(`${name}?${new URLSearchParams(query)}`)).json();
}

export async function getImage(query) {
  const response = await send(`pixels?${new URLSearchParams(query)}`);
  return createImageBitmap(await response.blob());
}

export async function post(name, body) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return (await send(name, options)).json();
}

// Makes of a slow task one that runs once at a time, and skips all but the last of the calls meanwhile.
export function lastOnly(task) {
  let waiting = null;
  let isRunning = false;
  return async (...values) => {
    waiting = values;
    if (isRunning) return;
    isRunning = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await task(...next);
      }
    } finally {
      isRunning = false;
    }
  };
}
