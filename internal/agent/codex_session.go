package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

func codexHome() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex"))
}

// followSession reads the totals that codex records after each call to the model. Its last event leaves out its subagents'.
func (d *codex) followSession(id string) {
	if !sessionID.MatchString(id) {
		return
	}
	totals := map[string]codexTokens{}
	subagents := func(main string) []string { return codexSubagents(main, id) }
	d.session.follow(codexHome(), "sessions/*/*/*/rollout-*-"+id+".jsonl", subagents, func(path string, line []byte) {
		var record struct {
			Payload struct {
				Type string
				Info struct {
					Total codexTokens `json:"total_token_usage"`
				}
			}
		}
		if json.Unmarshal(line, &record) != nil || record.Payload.Type != "token_count" || record.Payload.Info.Total.Input == 0 {
			return
		}
		totals[path] = record.Payload.Info.Total
		var sum codexTokens
		for _, t := range totals {
			sum = codexTokens{sum.Input + t.Input, sum.Cached + t.Cached, sum.Output + t.Output}
		}
		d.used(sum.usage())
	})
}

// codexSubagents returns the files that began no sooner than main and open by naming its session.
// Each is in the folder of the day on which it began, and is named after the time.
func codexSubagents(main, id string) []string {
	today := filepath.Join(codexHome(), "sessions", time.Now().Format("2006/01/02"))
	var paths []string
	for _, dir := range slices.Compact([]string{filepath.Dir(main), today}) {
		paths = append(paths, disk.Glob(dir, "rollout-*.jsonl")...)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		if path <= main {
			return true
		}
		file, err := os.Open(path)
		if err != nil {
			return true
		}
		defer file.Close()
		head, _ := io.ReadAll(io.LimitReader(file, 1<<10)) // What is missing is read again at the next look.
		return !bytes.Contains(head, []byte(`"session_id":"`+id+`"`))
	})
}

// removeSession keeps hundreds of attempts out of the user's history. Our own log has what they did.
func (d *codex) removeSession() {
	for path := range d.session.files {
		_ = os.Remove(path) // It does no harm if it stays.
	}
}
