// What the peer's processes share: Probot, the store, and what a directive does.
import { Redis } from "ioredis";
import { Probot, ProbotOctokit } from "probot";

const env = process.env;
if (new URL(env.STEERSMAN_GITHUB_API_URL).hostname !== "127.0.0.1") {
  throw new Error("The peer talks only to the sandbox. Start it through script/bench.");
}

export const probot = await new Probot({
  appId: env.STEERSMAN_APP_ID,
  privateKey: env.STEERSMAN_PRIVATE_KEY,
  secret: env.STEERSMAN_WEBHOOK_SECRET,
  baseUrl: env.STEERSMAN_GITHUB_API_URL,
  logLevel: "info",
  logFormat: "json",
  // Both plugins put each call through Bottleneck's timers. BullMQ already tries a failed job again.
  Octokit: ProbotOctokit.defaults((options) => ({ ...options, throttle: { enabled: false }, retry: { enabled: false } })),
}).ready();

export const connect = (options) => new Redis(env.STORE_SOCKET, { maxRetriesPerRequest: null, ...options });

const allowed = new Set(env.STEERSMAN_AUTHORIZED_USERS.split(","));
const DIRECTIVE = /^\s*\/(steer|pause|resume|abort|redo)\b\s*(.*)$/is;

// Only these few fields go through the queue, not the 14 KB payload.
export function parse({ id, payload: { comment, issue, repository, installation } }) {
  const found = comment.user.type === "User" && allowed.has(comment.user.login) && DIRECTIVE.exec(comment.body);
  return found && {
    delivery: id,
    installation: installation.id,
    owner: repository.owner.login,
    repo: repository.name,
    number: issue.number,
    comment: comment.id,
    verb: found[1].toLowerCase(),
    text: found[2].trim(),
  };
}

const store = connect({ enableAutoPipelining: true, lazyConnect: true });
// One round trip, and a late or repeated delivery never overwrites a newer one.
store.defineCommand("setIfNewer", {
  numberOfKeys: 1,
  lua: `local mark = ARGV[1] .. ':mark'
        if tonumber(redis.call('HGET', KEYS[1], mark) or 0) < tonumber(ARGV[3]) then
          redis.call('HSET', KEYS[1], ARGV[1], ARGV[2], mark, ARGV[3])
        end`,
});

const CHANGES = {
  steer: (text) => ["guidance", text],
  redo: (text) => ["redo_phase", text.split(/\s/, 1)[0]],
  pause: () => ["flow", "paused"],
  resume: () => ["flow", "running"],
  abort: () => ["flow", "abort"],
};

// Building an Octokit is costly, so each installation keeps one.
const clients = new Map();

export async function obey({ delivery, installation, owner, repo, number, comment, verb, text }) {
  await store.setIfNewer(`issue:${owner}/${repo}#${number}`, ...CHANGES[verb](text), comment);
  if (!clients.has(installation)) clients.set(installation, probot.auth(installation));
  const octokit = await clients.get(installation);
  await octokit.rest.reactions.createForIssueComment({ owner, repo, comment_id: comment, content: "+1" });
  probot.log.info({ delivery }, "directive applied");
}
