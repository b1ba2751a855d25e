// Reads {query, variables, answer} and prints what is wrong with them, by GitHub's published schema.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { schema as published } from "@octokit/graphql-schema";
import { buildClientSchema, graphql } from "graphql";

const { query, variables, answer } = JSON.parse(readFileSync(0, "utf8"));
// The answer is right if running the query over it gives it back.
const result = await graphql({
  schema: buildClientSchema(published.json),
  source: query,
  variableValues: variables,
  rootValue: answer?.data ?? { nodes: [] },
  typeResolver: (value) => value.__typename ?? "IssueComment",
});
const problems = (result.errors ?? []).map((error) => error.message);
if (answer && !isDeepStrictEqual(JSON.parse(JSON.stringify(result.data ?? null)), answer.data)) {
  problems.push("the answer does not fit the query");
}
console.log(JSON.stringify(problems));
