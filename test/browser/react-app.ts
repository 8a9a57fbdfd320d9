import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { type Routes, served } from "../support/web.js";

export const PRODUCTS = 30;

const SOURCE = `
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

function Link({ to, children }) {
  const go = (event) => {
    event.preventDefault();
    history.pushState(null, "", to);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  return <a href={to} onClick={go}>{children}</a>;
}

function Catalogue() {
  const [list, setList] = useState({ products: [], next: 0 });
  const end = useRef();
  useEffect(() => {
    if (list.next === null) return;
    const observer = new IntersectionObserver(async ([{ isIntersecting }]) => {
      if (!isIntersecting) return;
      observer.disconnect();
      const { products, next } = await (await fetch("/api/products?from=" + list.next)).json();
      setList({ products: [...list.products, ...products], next });
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [list]);
  return <>
    <h1>Catalogue</h1>
    <ul>{list.products.map((id) => <li key={id} style={{ height: 300 }}><Link to={"/products/" + id}>Product {id}</Link></li>)}</ul>
    <div ref={end} style={{ height: 10 }} />
  </>;
}

function Product({ id }) {
  const [product, setProduct] = useState();
  useEffect(() => void fetch("/api/products/" + id).then((reply) => reply.json()).then(setProduct), [id]);
  if (!product) return <p>Loading</p>;
  return <article><title>{product.name}</title><h1>{product.name}</h1><p>{product.text}</p></article>;
}

const About = lazy(() => import("/about.js").then(({ text }) => ({ default: () => <p>{text}</p> })));

function App() {
  const [path, setPath] = useState(location.pathname);
  useEffect(() => addEventListener("popstate", () => setPath(location.pathname)), []);
  const id = /^\\/products\\/(\\d+)$/.exec(path)?.[1];
  return <>
    <nav><Link to="/">Home</Link> <Link to="/about">About</Link></nav>
    <main><Suspense fallback="Loading">{id ? <Product id={id} /> : path === "/about" ? <About /> : <Catalogue />}</Suspense></main>
  </>;
}

createRoot(document.getElementById("root")).render(<App />);
`;

const SHELL = `<!doctype html><html lang="en"><head><script type="module" src="/app.js"></script></head>
<body><noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div></body></html>`;

/** A word that only this product's page has. */
export function wordOf(id: number, nth = 0): string {
  return `ware${[...`${id * 100 + nth}`].map((digit) => "bcdfghjklm"[Number(digit)]).join("")}`;
}

/** A React shop. `/` lists products ten at a time as it is scrolled, `/products/N` fetches one, `/about` is a lazy chunk. */
export async function reactApp(): Promise<Routes> {
  const { outputFiles } = await build({
    stdin: { contents: SOURCE, loader: "jsx", resolveDir: fileURLToPath(new URL(".", import.meta.url)) },
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
    jsx: "automatic",
    external: ["/about.js"],
    define: { "process.env.NODE_ENV": '"production"' },
  });
  const json = (value: unknown) => served("application/json", JSON.stringify(value));
  return (path) => {
    if (path === "/app.js") return served("text/javascript", outputFiles[0]!.contents);
    if (path === "/about.js") return served("text/javascript", 'export const text = "A shop for narwhals.";');
    const number = Number(/\d+$/.exec(path)?.[0]);
    if (path.startsWith("/api/products?")) {
      const products = Array.from({ length: 10 }, (_, at) => number + at);
      return json({ products, next: number + 10 < PRODUCTS ? number + 10 : null });
    }
    if (path.startsWith("/api/products/")) {
      const text = Array.from({ length: 60 }, (_, nth) => wordOf(number, nth)).join(" ");
      return json({ name: `Product ${number}`, text });
    }
    return /^\/(about|products\/\d+)?$/.test(path) ? SHELL : undefined;
  };
}
