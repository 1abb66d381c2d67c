// Calls to the server. The token stands after the # of the address, which a browser never sends.

export const token = () => new URLSearchParams(location.hash.slice(1)).get("token")?.replace(/\W/g, "");

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function call(name, numbers = {}) {
  const query = Object.entries(numbers).flatMap(([key, value]) => (value === null ? [] : `${key}=${value}`));
  const headers = { Authorization: `Bearer ${token()}` };
  const response = await fetch(`api/${name}?${query.join("&")}`, { headers });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).message);
  return response;
}

export const json = async (...asked) => (await call(...asked)).json();

/** A header, and a way to read the arrays that it places. */
export async function packet(...asked) {
  const buffer = await (await call(...asked)).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  return {
    header: JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length))),
    array: (Type, [start, bytes]) => new Type(buffer, 8 + length + start, bytes / Type.BYTES_PER_ELEMENT),
  };
}
