package fleet

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/text/exact"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

func TestAScreeningCarriesPromptsAndNoPaths(t *testing.T) {
	ours, theirs := logfile.Dir(t.TempDir()), &clone{logs: logfile.Dir(t.TempDir())}
	if err := os.WriteFile(ours.Prompt("1"), []byte("Change a."), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"RALPH_FILE=a\xff", promptVariable + ours.Prompt("1")}
	sent := []worker.Gate{{Command: "lint a\xff", Env: env}, {Command: "test", Env: env, Merge: true}, {Command: "bare"}}
	content := must(exact.Marshal(new(Runner).screenJob(Screening{Request: worker.GateRequest{Gates: sent}})))
	var j screenJob
	if err := exact.Unmarshal(content, &j); err != nil || len(j.Prompts) != 1 || strings.Contains(string(content), string(ours)) {
		t.Fatalf("sent %s: %v", content, err)
	}
	got, remove, err := theirs.writePrompts("key", j)
	if err != nil || got[0].Command != sent[0].Command || got[0].Env[0] != env[0] || !got[1].Merge || len(got[2].Env) > 0 {
		t.Fatalf("got %+v: %v", got, err)
	}
	if prompt := must(os.ReadFile(strings.TrimPrefix(got[1].Env[1], promptVariable))); string(prompt) != "Change a." {
		t.Errorf("the prompt is %q", prompt)
	}
	if remove(); len(must(os.ReadDir(string(theirs.logs)))) > 0 {
		t.Error("a prompt is left")
	}
}

func TestAWorkersVerdictMustFitTheGates(t *testing.T) {
	gates := []worker.Gate{{Command: "a"}, {Command: "b"}}
	for _, c := range []struct {
		ran    int
		failed bool
		want   string
	}{
		{2, false, "passed"}, {1, true, "a y\n"}, {2, true, "b y\n"},
		{0, false, "refused"}, {0, true, "refused"}, {1, false, "refused"}, {3, false, "refused"}, {3, true, "refused"},
	} {
		report, err := sanitizeScreening(screenResult{Took: make([]time.Duration, c.ran), Failed: c.failed, Named: []int{-1, 1, 3}}, gates, []string{"x", "y", "z"})
		got := "passed"
		if _, failure := report.FirstFailure(); err != nil {
			got = "refused"
		} else if failure != nil {
			got = failure.Gate + " " + failure.Output
		}
		if got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestWhenAWorkerTriesTheTip(t *testing.T) {
	// A screening is + or - for its result, and its tip. Tips in capitals are red on this worker.
	// What comes of it is ! for no verdict, after t for a run on the tip, or else a dot.
	for name, c := range map[string]struct{ screenings, want string }{
		"nothing fails":              {"+a +b", ". ."},
		"the first fails":            {"-a -a -a -a -b", "t . . . t"},
		"a few culprits":             {"+a -a -b +b -c -d", ". . . . . ."},
		"many in a row":              {"+a -b -c -d -d", ". . . t ."},
		"red from the start":         {"-A -A +A -B", "t! ! ! t!"},
		"it breaks, and is repaired": {"+a -B -B -B -B +c -c +d", ". . . t! ! t . ."},
	} {
		memory, gates := new(machine).tipMemory("run"), []worker.Gate{{Command: "test"}}
		var got []string
		for s := range strings.FieldsSeq(c.screenings) {
			tip, came := s[1:], ""
			run := func([]worker.Gate) (string, error) {
				if came += "t"; tip == strings.ToUpper(tip) {
					return "red", nil
				}
				return "", nil
			}
			red := must(memory.recheck(tip, gates, run))
			if red == "" && s[0] == '+' {
				memory.passed(gates)
			} else if red == "" {
				red = must(memory.failed(tip, gates, run))
			}
			if red != "" {
				came += "!"
			} else if came == "" {
				came = "."
			}
			got = append(got, came)
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
