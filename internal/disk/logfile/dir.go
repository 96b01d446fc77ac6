package logfile

import "path/filepath"

// A Dir holds the files of a run's attempts, each named after its attempt's key.
type Dir string

// MergeKey stands in for an attempt's key in the name of the merger's log.
const MergeKey = "merge"

// Log is the readable account of an attempt.
func (d Dir) Log(key string) string { return filepath.Join(string(d), key+".log") }

// Prompt is exactly what the agent was told.
func (d Dir) Prompt(key string) string { return filepath.Join(string(d), key+".prompt.md") }

// Raw is a model agent's event stream.
func (d Dir) Raw(key string) string { return filepath.Join(string(d), key+".stream.jsonl") }

// Checkpoint is written as the agent exits, so that a crash cannot lose what it did or cost.
func (d Dir) Checkpoint(key string) string { return filepath.Join(string(d), key+".receipt.json") }
