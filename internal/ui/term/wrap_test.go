package term

import (
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
)

func TestWrapMessage(t *testing.T) {
	for _, want := range []string{
		"fits in twenty cells",
		"give it more with~--unit-budget or~src/a-long-name/of-a-file.js~here",
		"then run~`git merge --ff-only main`~again",
		"To follow:~ralph-fanout status --branch b",
		"allow it with~--allow-command 'go vet'",
		"\x1b[31mFAILED\x1b[0m one two three~four",
		"日本語 日本語 日本語~日本語",
		"Do this:\n  git rebase --onto main old new\n\nend",
	} {
		message := strings.ReplaceAll(want, "~", " ")
		if got := wrapMessage(message, 20); got != strings.ReplaceAll(want, "~", "\n  ") {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := wrapMessage(message, 0); got != message {
			t.Errorf("a pipe got %q for %q", got, message)
		}
	}
}

func TestQuoteKeepsItsMargin(t *testing.T) {
	if got, want := quote("pass the --no-emit flag\n\t^", 16, "| "), "| pass the\n| --no-emit flag\n|     ^"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheErrorComesBeforeTheDenials(t *testing.T) {
	f := &state.Failure{Reason: "gate `make` exited 2; denied Bash a (allow it with --x); denied Bash b", Output: "error: no such name", Denied: []string{"Bash a", "Bash b"}}
	u := &state.Unit{Spec: state.Spec{ID: "u"}, Failure: f}
	got := (&Display{}).describe(state.New(), state.Change{Unit: u, State: state.Failed, Reason: f.Reason})
	if want := "FAILED u: gate `make` exited 2\n  │ error: no such name\n  ├ denied Bash a (allow it with --x)\n  ├ denied Bash b\n  └ "; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
