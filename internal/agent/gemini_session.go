package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

func geminiHome() string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), os.Getenv("HOME")), ".gemini")
}

// followSession adds up the tokens that gemini records with each of the model's messages.
func (d *gemini) followSession(id string) {
	if !sessionID.MatchString(id) {
		return
	}
	var totals Usage
	counted := map[string]bool{} // A message is written again whenever it changes.
	subagents := func(main string) []string { return disk.Glob(filepath.Dir(main), id+"/*.jsonl") }
	d.session.follow(filepath.Join(geminiHome(), "tmp"), "*/chats/session-*-"+id[:8]+".jsonl", subagents, func(_ string, line []byte) {
		var message struct {
			ID     string
			Tokens *struct{ Input, Output, Cached, Total int64 }
		}
		if json.Unmarshal(line, &message) != nil || message.Tokens == nil || counted[message.ID] {
			return
		}
		counted[message.ID] = true
		t := message.Tokens
		totals.InputTokens += t.Input
		totals.CachedTokens += t.Cached
		totals.OutputTokens += max(t.Output, t.Total-t.Input)
		d.used(totals)
	})
}
