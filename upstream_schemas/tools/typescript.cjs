// usage: node typescript.cjs RECIPE_JSON FILE.d.ts...
// Prints the recipe's root types as JSON Schema. The compiler resolves them; no vendor code runs.
const ts = require("typescript");

const recipe = JSON.parse(process.argv[2]);
const files = process.argv.slice(3);
const program = ts.createProgram(files, {
  strict: true,
  skipLibCheck: true,
  types: ["node"],
  typeRoots: [`${process.env.NODE_PATH}/@types`],
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ESNext,
});
const checker = program.getTypeChecker();
const Flags = ts.TypeFlags;
const names = new Map();
const definitions = {};

function declaredName(type) {
  if (type.aliasSymbol) return type.aliasTypeArguments ? undefined : type.aliasSymbol.name;
  return type.isClassOrInterface() ? type.symbol.name : undefined;
}

function reference(type, wantedFields) {
  const declared = declaredName(type);
  if (declared === undefined) return describe(type, wantedFields);
  if (!names.has(type)) {
    let name = declared;
    for (let copy = 2; name in definitions; copy++) name = declared + copy;
    names.set(type, name);
    definitions[name] = {};
    definitions[name] = describe(type, recipe["x-keep"]?.[declared]);
  }
  return { $ref: `#/$defs/${names.get(type)}` };
}

function members(type) {
  return type.isUnion() ? type.types : [type];
}

function describeUnion(type, wantedFields) {
  const present = type.types.filter((member) => !(member.flags & Flags.Undefined));
  // An optional field loses the name of its union type; the type without `undefined` still has it.
  const bare = checker.getNonNullableType(type);
  if (bare !== type && bare.isUnion() && declaredName(bare)) {
    const nullable = present.some((member) => member.flags & Flags.Null);
    return nullable ? { anyOf: [reference(bare), { type: "null" }] } : reference(bare);
  }
  const words = present.filter((member) => member.isStringLiteral()).map((member) => member.value);
  const arms = present.filter((member) => !member.isStringLiteral()).map((arm) => reference(arm, wantedFields));
  if (words.length) arms.unshift({ type: "string", enum: words.sort() });
  const distinct = [...new Set(arms.map((arm) => JSON.stringify(arm)))].map((text) => JSON.parse(text));
  return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
}

function describeObject(type, wantedFields) {
  const schema = { type: "object" };
  for (const field of type.getProperties()) {
    if (wantedFields && !wantedFields.includes(field.name)) continue;
    const fieldType = checker.getTypeOfSymbol(field);
    (schema.properties ??= {})[field.name] = reference(fieldType, wantedFields);
    const optional =
      field.flags & ts.SymbolFlags.Optional || members(fieldType).some((member) => member.flags & Flags.Undefined);
    if (!optional) (schema.required ??= []).push(field.name);
  }
  const entry = type.getStringIndexType();
  if (entry && wantedFields?.length !== 0) schema.additionalProperties = reference(entry);
  return schema;
}

function describe(type, wantedFields) {
  if (type.flags & (Flags.Any | Flags.Unknown)) return {};
  if (type.flags & Flags.Null) return { type: "null" };
  if (type.flags & Flags.BooleanLike) return { type: "boolean" };
  if (type.isStringLiteral()) return { type: "string", const: type.value };
  if (type.isUnion()) return describeUnion(type, wantedFields);
  const parts = type.isIntersection() ? type.types : [type];
  if (parts.some((part) => part.flags & Flags.StringLike)) return { type: "string" };
  if (parts.some((part) => part.flags & Flags.NumberLike)) return { type: "number" };
  if (checker.isArrayType(type)) return { type: "array", items: reference(checker.getTypeArguments(type)[0]) };
  if (type.flags & (Flags.Object | Flags.Intersection)) return describeObject(type, wantedFields);
  // No JSON Schema keyword, so that the gate refuses it if a usage type holds it.
  return { typescript: checker.typeToString(type) };
}

const exported = files.flatMap((file) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))),
);
for (const symbol of exported.filter((symbol) => recipe["x-roots"].includes(symbol.name))) {
  const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  reference(checker.getDeclaredTypeOfSymbol(target));
}
console.log(JSON.stringify({ $defs: definitions }));
