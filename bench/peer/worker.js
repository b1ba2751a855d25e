import { Worker } from "bullmq";
import { connect, obey, probot } from "./steering.js";

// As many calls in the air as Steersman allows itself. Locks and stall checks keep BullMQ's defaults.
const worker = new Worker("directives", (job) => obey(job.data), { connection: connect(), concurrency: 90 });
worker.on("failed", (job, err) => probot.log.error({ err, delivery: job?.data.delivery }, "directive failed"));
worker.on("error", (err) => probot.log.error({ err }, "worker error"));
