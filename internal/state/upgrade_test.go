package state

import (
	"strings"
	"testing"
)

func TestOldRecordsKeepTheirMeaning(t *testing.T) {
	const (
		begin  = `{"begin":{"unit":"a","rung":"m"}}`
		landed = `{"move":{"unit":"a","to":"landed","commit":"c"}}`
		drop   = `{"move":{"unit":"a","to":"pending","reason":"no longer on the branch","renew":true,"fresh":true,"redo":true}}`
		fail   = `{"move":{"unit":"a","to":"failed","failure":{}}}`
		done   = `{"end":{"unit":"a","result":{"outcome":"interrupted","commit":"c","agent_done":true}},"move":{"unit":"a","to":"pending","reason":"interrupted"}}`
	)
	type facts struct {
		starts, streak, green int
		canary                Canary
		role                  Role
		cause, stop           Cause
		landing               string
		escalated, falseMark  bool
	}
	for name, tt := range map[string]struct {
		records []string
		want    facts
	}{
		"a start":            {[]string{begin}, facts{starts: 1}},
		"a refused start":    {[]string{begin, `{"end":{"unit":"a","result":{"outcome":"refused"}}}`}, facts{}},
		"only the gates":     {[]string{begin, done, begin}, facts{starts: 1}},
		"a hint":             {[]string{begin, done, `{"hint":{"units":["a"],"text":"x"}}`, begin}, facts{starts: 2}},
		"an interruption":    {[]string{begin, done}, facts{starts: 1, cause: CauseInterrupted}},
		"a failure":          {[]string{begin, fail}, facts{starts: 1, streak: 1, canary: Canary{Failed: 1}, escalated: true}},
		"an idle codemod":    {[]string{`{"begin":{"unit":"a","rung":"codemod"}}`, `{"move":{"unit":"a","to":"unchanged"}}`}, facts{role: ByCodemod}},
		"work by hand":       {[]string{`{"begin":{"unit":"a","rung":"hand"}}`, landed}, facts{role: ByHand, landing: "c"}},
		"a dropped story":    {[]string{landed, `{"green":["g"]}`, drop}, facts{canary: Canary{Landed: 1}, cause: CauseDropped, falseMark: true}},
		"a mark":             {[]string{`{"move":{"unit":"a","to":"skipped","reason":"marked done in the PRD"}}`}, facts{cause: CauseMarkedDone}},
		"a conflict":         {[]string{`{"move":{"unit":"a","to":"pending","reason":"conflicts with the branch in x"}}`}, facts{cause: CauseConflict}},
		"a full disk":        {[]string{`{"stop":{"state":"paused","reason":"error","detail":"the disk is full: x"}}`}, facts{stop: CauseDiskFull}},
		"not for a new rung": {[]string{`{"begin":{"unit":"a","rung":"codemod"},"effects":{"count_start":true}}`}, facts{starts: 1}},
		"nor a new reason":   {[]string{`{"green":["g"]}`, strings.TrimSuffix(drop, "}") + `,"effects":{}}`}, facts{green: 1}},
	} {
		r := New()
		journal := `{"open":{"format":1,"id":"r"},"plan":{"units":[{"id":"a","kind":"story"}]}}` + "\n" + strings.Join(tt.records, "\n") + "\n"
		if size, err := fold(strings.NewReader(journal), r, func([]Change) {}); err != nil || size != int64(len(journal)) {
			t.Fatalf("%s: %d bytes: %v", name, size, err)
		}
		u := r.Unit("a")
		if got := (facts{r.Starts, r.Streak, len(r.Green), r.Canary, u.Role(), u.Cause, r.Cause, u.Landing, u.Escalated, u.FalseMark}); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tt.want)
		}
	}
}
