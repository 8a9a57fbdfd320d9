import { resolve } from "node:path";
import { API, type Checker, SymbolFlags, type Symbol as TsSymbol, type Type } from "typescript/sync";

/** Hears that a place in the API may hold something, such as `CrawlOptions.depth` and `number`. */
export type Note = (path: string, what: string) => void;

const DEEPEST = 8;

/** Spells out types down to those that have a public name of their own, or belong to the language or to Node. */
class Speller {
  readonly #checker: Checker;
  readonly #publicNames: ReadonlySet<string>;
  readonly #note: Note;

  constructor(checker: Checker, publicNames: ReadonlySet<string>, note: Note) {
    this.#checker = checker;
    this.#publicNames = publicNames;
    this.#note = note;
  }

  spell(path: string, type: Type, depth = 0): void {
    const checker = this.#checker;
    const symbol = type.getAliasSymbol() ?? type.getSymbol();
    const isNamed =
      symbol &&
      symbol.flags & SymbolFlags.Type &&
      depth > 0 &&
      this.#publicNames.has(symbol.name) &&
      !this.#isForeign(symbol);
    if (type.isUnionType() && !isNamed) {
      for (const member of type.getTypes()) this.spell(path, member, depth + 1);
    } else if (!(type.isObjectType() || type.isIntersectionType()) || depth > DEEPEST) {
      this.#note(path, isNamed ? symbol.name : checker.typeToString(type));
    } else if (isNamed || (type.getSymbol() && this.#isForeign(type.getSymbol()!)) || type.isTupleType()) {
      this.#note(path, isNamed ? symbol.name : (type.getSymbol()?.name ?? "tuple"));
      const parts = type.isTypeReference() ? checker.getTypeArguments(type) : [];
      for (const [at, part] of parts.entries())
        if (!part.isTypeParameter()) this.spell(`${path}<${at}>`, part, depth + 1);
    } else this.#spellMembers(path, type, depth + 1);
  }

  #spellMembers(path: string, type: Type, depth: number): void {
    for (const signature of type.getCallSignatures()) {
      for (const [at, parameter] of signature.getParameters().entries())
        this.spell(`${path}(${at})`, this.#checker.getTypeOfSymbol(parameter), depth);
      this.spell(`${path}()`, signature.getReturnType(), depth);
    }
    for (const { valueType } of type.getIndexInfos()) this.spell(`${path}[]`, valueType, depth);
    for (const property of type.getProperties()) {
      if (/^(#|__)/.test(property.name) || this.#isForeign(property)) continue;
      this.spell(`${path}.${property.name}`, this.#checker.getTypeOfSymbol(property), depth);
    }
  }

  /** A type without a name is spelled out wherever it was declared, as `Partial` and `Record` make such. */
  #isForeign({ name, declarations }: TsSymbol): boolean {
    return (
      !name.startsWith("__") &&
      declarations.some(({ path }) => !path.includes("/src/") || path.includes("/node_modules/"))
    );
  }
}

export function noteLibrary(note: Note): void {
  const api = new API({ cwd: process.cwd() });
  try {
    const { program, checker } = api
      .createSnapshot({ openProjects: [resolve("tsconfig.build.json")] })
      .getProjects()[0]!;
    const exported = checker.getExportsOfModule(
      checker.getSymbolAtLocation(program.getSourceFile(resolve("src/index.ts"))!)!,
    );
    const speller = new Speller(checker, new Set(exported.map(({ name }) => name)), note);
    for (const each of exported) {
      const symbol = each.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each;
      const isType = symbol.flags & SymbolFlags.Type;
      note(each.name, isType ? "type" : "value");
      speller.spell(each.name, isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol));
    }
  } finally {
    api.close();
  }
}
