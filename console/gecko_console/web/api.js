// The console's routes. Paths are relative, so that the page works under any prefix.

export class NotSignedIn extends Error {}

export function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return given.length ? `v1/${path}?${new URLSearchParams(given)}` : `v1/${path}`;
}

export async function call(path, parameters, options) {
  const response = await fetch(address(path, parameters), options);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail;
  throw new (response.status === 401 ? NotSignedIn : Error)(message ?? `The console answered ${response.status}.`);
}

export const get = async (path, parameters) => (await call(path, parameters)).json();

export const signIn = (token) =>
  call("cookie", {}, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ token }) });

// Tells whether the picture has come. A camera with no query takes some seconds.
export async function showFrame(image, camera) {
  const response = await call(`cameras/${camera.namespace}/${camera.name}/frame`);
  if (response.status === 202) return false;
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  URL.revokeObjectURL(old);
  return true;
}
