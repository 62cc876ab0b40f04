// Requests to the server. A refusal is thrown with its reason and its `status`.

const PATIENCE_MILLISECONDS = 60_000;

// Gives the answer as text, with its headers.
export async function fetched(path, { token = "", query = {}, body, method } = {}) {
  let response;
  let content;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method: method ?? (body ? "POST" : "GET"),
      headers: { "X-Seat": token, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
    });
    content = await response.text();
  } catch {
    throw Object.assign(new Error("the server does not answer"), { offline: true });
  }
  if (response.ok) return { content, headers: response.headers };
  const explained = response.headers.get("Content-Type") === "application/json";
  const reason = explained ? JSON.parse(content).detail : "the server failed";
  throw Object.assign(new Error(reason), { status: response.status });
}

export async function request(path, options) {
  const { content } = await fetched(path, options);
  return content ? JSON.parse(content) : null;
}
