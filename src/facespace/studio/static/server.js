// Talking to the server. Addresses are relative, so each carries the token in the page's own.

export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(method, path, body) {
  let response;
  try {
    response = await fetch(path, {
      method,
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
  } catch {
    throw new ServerError("The studio does not answer.", 0);
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ServerError(
    error ?? "The studio met a fault of its own. Its terminal has the details.",
    response.status,
  );
}

export const get = async (path) => (await request("GET", `api/${path}`)).json();
export const post = async (path, body = {}) => (await request("POST", `api/${path}`, body)).json();
export const put = async (path, body) => (await request("PUT", `api/${path}`, body)).json();

export const pictureOf = (photo, side = 256) =>
  `pictures/${photo.id}?side=${side}&stamp=${photo.stamp}`;
