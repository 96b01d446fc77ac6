package state

import (
	"errors"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
)

// FuzzJournal puts any bytes after a sound journal. The sound part must be folded whatever
// follows, what is accepted must add up, and only a damaged line may be refused.
func FuzzJournal(f *testing.F) {
	const queued = `{"move":{"unit":"a","to":"queued"}}` + "\n"
	for rest, refused := range map[string]bool{
		"":                              false,
		`{"move":{"unit":"a","to":"lan`: false,
		"\x00\x00\n":                    false,
		queued + `{"move":{"unit":"a","to":"landed","commit":"c2"},"tip":"c2","effects":{"tally":"landed"}}` + "\n":                     false,
		`{"move":{"unit":"a","to":"pending","conflict":["x"],"renew":true}}` + "\n" + `{"plan":{"units":[{"id":"b","rank":0}]}}` + "\n": false,
		`{"plan":{"units":[{"id":"a","depends_on":["b"],"rank":0},{"id":"b","depends_on":["a"],"rank":1}]}}` + "\n" + queued:            false,
		`{"move":{"unit":"a","to":"elsewhere"}}` + "\n":                                                                                 true,
		"\x00\n" + queued: true,
	} {
		if _, err := fold(strings.NewReader(sample+rest), New(), func([]Change) {}); (err != nil) != refused {
			f.Errorf("%q: got %v, want refused to be %v", rest, err, refused)
		}
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		content, run := sample+rest, New()
		size, err := fold(strings.NewReader(content), run, func([]Change) {})
		if size < int64(len(sample)) || run.Keys == 0 {
			t.Fatalf("only %d bytes of the sound part were folded: %v", size, err)
		}
		if content[size-1] != '\n' {
			t.Errorf("the next record would be appended in the middle of a line, at byte %d", size)
		}
		next, after, whole := strings.Cut(content[size:], "\n")
		if whole && writtenByUs(next, run) {
			t.Errorf("a sound record was not folded (%v): %s", err, next)
		}
		if err == nil && after != "" || err != nil && !whole {
			t.Errorf("got %v, with %q left; only a last line may be torn, and that is no error", err, content[size:])
		}
		checkIndexes(t, run)
		run.Abandon()
		checkIndexes(t, run)
	})
}

// writtenByUs reports whether Append could have written line next.
func writtenByUs(line string, run *Run) bool {
	var e Event
	err := exact.Unmarshal([]byte(line), &e)
	again, marshalErr := exact.Marshal(e)
	return errors.Join(err, marshalErr, e.check(run)) == nil && string(again) == line
}

func checkIndexes(t *testing.T, run *Run) {
	t.Helper()
	if n := run.Count(UnitStates...); n != len(run.Units) {
		t.Errorf("%d units are counted, of %d", n, len(run.Units))
	}
	for _, state := range UnitStates {
		if run.Count(state) != len(run.In(state)) {
			t.Errorf("the count of %s units is wrong", state)
		}
	}
	if len(run.Running) != run.Count(Running) || len(run.Queue) != run.Count(Queued) {
		t.Error("the lists of running and queued units are wrong")
	}
}
