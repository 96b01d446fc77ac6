package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
)

func codexHome() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex"))
}

// followSession reads the totals that codex records after each call to the model.
func (d *codex) followSession(id string) {
	if !sessionID.MatchString(id) {
		return
	}
	d.session.follow(codexHome(), "sessions/*/*/*/rollout-*-"+id+".jsonl", id, func(line []byte) {
		var record struct {
			Payload struct {
				Type string
				Info struct {
					Total codexTokens `json:"total_token_usage"`
				}
			}
		}
		if json.Unmarshal(line, &record) == nil && record.Payload.Type == "token_count" && record.Payload.Info.Total.Input > 0 {
			d.used(record.Payload.Info.Total.usage())
		}
	})
}

// removeSession keeps hundreds of attempts out of the user's history. Our own log has what they did.
func (d *codex) removeSession() {
	if d.session.main != "" {
		_ = os.Remove(d.session.main) // It does no harm if it stays.
	}
}
