// What the server sends: update.go, detail.go and file.go. Times are Unix milliseconds.

type State = "landed" | "skipped" | "unchanged" | "abandoned" | "failed" | "blocked" | "asking" | "queued" | "running" | "pending";

interface Boot { update: Update; saved: { details: Record<number, Detail | undefined>; leftOut: string } | null }
interface Update { rev: number; whole: boolean; head: Head; units: Unit[]; former?: Unit[]; jobs: Bar[]; verifications: Verification[]; causes: Cause[] | null; remarks: Remarks | null }
interface Step { purpose: string; command: string }
interface Activity { unit: number; stage: string; action: string; machine?: string; since: number }
interface Span { stage: string; at: number; command?: string }
interface Bar { start: number; end: number; cutShort?: boolean; label: string; cost?: number; tokens?: number; incomplete?: boolean; spans?: Span[] }
interface Verification extends Bar { kind: "verifying" | "screening"; job: number; machine?: string; units?: number[]; count: number; outcome?: "passed" | "failed" | "stopped"; reason?: string }
interface Cause { name: string; number: number; count: number; gate: string; summary: string; unit: string; example: string; retry: string }
interface Shard { branch: string; name: string; units: number; state: "waiting" | "open" | "merged" | "closed"; reason: string; url: string }
interface Attempt { number: number; rung: string; reason: string; prompt: string; log: string; diff?: string; failure?: string; error?: string }
interface Detail { commit: string; summary: string; notes?: string[]; failure: string; error?: string; attempts: Attempt[]; diff: string; diffAttempt: number; steps: Step[] }

interface Remarks { chain?: number[]; questions?: Question[]; open: number; answered: number; notes?: Note[]; noteCount: number; gates?: string[]; findings?: Findings[] }
interface Question { unit: string; text: string; answer?: string; command?: string }
interface Note { text: string; units: string[]; count: number }
interface Findings { command: string; before: number; now: number; history: { time: number; count: number }[]; left: { file: string; count: number }[]; files: number }

interface Head {
  branch: string;
  command: string;
  state: string;
  headline: string;
  notes?: string[];
  steps?: Step[];
  causes: number;
  now: number;
  usage: { input_tokens?: number; output_tokens?: number; cost_usd?: number; estimated?: boolean; incomplete?: boolean };
  lacks?: string[];
  budget?: number;
  forecast: { units: number; total_usd: number | null; seconds: number } | null;
  workers?: Activity[];
  merger: Activity | null;
  verifications?: Verification[];
  shards?: Shard[];
  shardCounts?: string;
}

interface Unit {
  index: number;
  id: string;
  title?: string;
  state: State;
  reason?: string;
  error?: string;
  words?: string;
  machine?: string;
  cause?: number;
  needs?: number[];
  history?: Bar[];
}

/** A bar on the timeline, with an end even while it lasts. An attempt has a unit, and a job's bar a verification. */
interface Work extends Bar { unit?: Unit; verification?: Verification; spans: Span[] }
interface Lane { name: string; bars: Work[] }
