// Writes src/api/schema.d.ts from the API's OpenAPI schema on standard input; with --check, fails if it is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const USED = ["Reply", "LabelJson", "QueueProgress", "CodeOffers", "GuidelineJson", "Precedents", "OwnWork"];
const file = new URL("src/api/schema.d.ts", import.meta.url);
// Without a title, a property does not become a type of its own.
const { components } = JSON.parse(readFileSync(0, "utf8"), (key, value) =>
  key === "title" && typeof value === "string" ? undefined : value,
);
const anyOf = USED.map((name) => ({ $ref: `#/components/schemas/${name}` }));
const types = await compile({ anyOf, components }, "ApiAnswer", {
  additionalProperties: false,
  bannerComment: "/** Generated from the API's schema by `npm run types`. Do not edit. */",
});
if (!process.argv.includes("--check")) writeFileSync(file, types);
else if (readFileSync(file, "utf8") !== types)
  throw new Error("The API has changed. Run `npm --prefix frontend run types`.");
