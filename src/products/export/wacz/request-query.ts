// Replay tools look a POST up by its URL, with its body turned into a query. These are the rules of warcio and pywb.

/** What warcio keeps. Replay tools match longer ones by their start. */
const LONGEST_QUERY = 4096;

/** Each value under the key of its innermost object. A key that comes again is numbered. Throws on bad JSON. */
function jsonQuery(json: string): string {
  const query = new URLSearchParams();
  const counts = new Map<string, number>();
  const add = (value: unknown, key: string): void => {
    if (Array.isArray(value)) for (const item of value) add(item, key);
    else if (typeof value === "object" && value !== null)
      for (const [name, item] of Object.entries(value)) add(item, name);
    else if (value !== "") {
      const count = (counts.get(key) ?? 0) + 1;
      counts.set(key, count);
      query.append(count > 1 ? `${key}.${count}_` : key, String(value));
    }
  };
  add(JSON.parse(json), "");
  return query.toString();
}

/** The first line of each field that is not a file. */
function multipartQuery(body: string): string {
  const query = new URLSearchParams();
  for (const [, name, value] of body.matchAll(/name="([^"\r\n]+)"\r\n\r\n(.+)/gi)) query.set(name!, value!);
  return query.toString();
}

function wholeQuery(mediaType: string, body: Buffer): string {
  if (mediaType === "application/x-www-form-urlencoded") return body.toString();
  if (mediaType === "multipart/form-data") return multipartQuery(body.toString());
  if (mediaType !== "application/json" && mediaType !== "text/plain")
    return `__wb_post_data=${body.toString("base64")}`;
  try {
    return jsonQuery(body.toString());
  } catch {
    return "";
  }
}

/** The `requestBody` of a CDXJ line, and the URL that the line is sorted under. */
export function asGet(
  url: string,
  method: string,
  mediaType: string,
  body: Buffer,
): { url: string; requestBody: string } {
  const requestBody = wholeQuery(mediaType, body).slice(0, LONGEST_QUERY);
  const start = `${url}${url.includes("?") ? "&" : "?"}__wb_method=${method}&`;
  try {
    return { url: start + decodeURI(requestBody), requestBody };
  } catch {
    return { url: start, requestBody };
  }
}
