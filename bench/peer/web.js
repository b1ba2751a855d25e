// Answers once the directive is in the queue or, with --no-queue, once it has its reaction.
import { createServer } from "node:http";
import { connect, obey, parse, probot } from "./steering.js";

let take = obey;
if (!process.argv.includes("--no-queue")) {
  const { Queue } = await import("bullmq");
  const queue = new Queue("directives", {
    connection: connect(),
    defaultJobOptions: { attempts: 8, backoff: { type: "exponential", delay: 1000 }, removeOnComplete: true },
  });
  take = (directive) => queue.add("directive", directive, { jobId: `comment-${directive.comment}` });
}

probot.on("issue_comment.created", async (context) => {
  const directive = parse(context);
  if (directive) await take(directive);
});

// The bare middleware: Probot's own server would also log every request, which Steersman does not.
const middleware = await probot.getNodeMiddleware({ path: "/webhook" });
createServer(async (request, response) => {
  if (!(await middleware(request, response))) response.writeHead(request.url === "/readyz" ? 200 : 404).end();
}).listen({ host: "127.0.0.1", port: Number(process.env.PORT), backlog: 4096 });
