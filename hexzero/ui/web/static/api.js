// Requests to the server. A refusal is thrown with its reason and its `status`.

const PATIENCE_MILLISECONDS = 60_000;

export async function request(path, { token = "", query = {}, body } = {}) {
  let response;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method: body ? "POST" : "GET",
      headers: { "X-Seat": token, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
    });
  } catch {
    throw Object.assign(new Error("the server does not answer"), { offline: true });
  }
  if (response.status === 204) return null;
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: "the server failed" }));
  throw Object.assign(new Error(detail), { status: response.status });
}
