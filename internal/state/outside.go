package state

import (
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// Outside are files of the user's checkout that somebody changed while agents were running.
type Outside struct {
	Paths []string `json:"paths"`
	// More counts the paths that are not named.
	More  int      `json:"more,omitempty"`
	Units []string `json:"units"`
	// Settings, in place of the rest, describe changes to git's hooks and configuration, each with its remedy.
	Settings []string `json:"settings,omitempty"`
	// Installs says that the paths are packages or programs in the user's environments, not files of the checkout.
	Installs bool `json:"installs,omitempty"`
}

func (o Outside) String() string {
	if len(o.Settings) > 0 {
		return "Your git hooks or configuration changed during the run. If that was not you, the set-up, a gate or an agent did it:\n  " + strings.Join(o.Settings, "\n  ")
	}
	// The empty names are only counted: a list names its first few.
	paths := append(make([]string, 0, len(o.Paths)+o.More), o.Paths...)[:len(o.Paths)+o.More]
	if o.Installs {
		return "Your installed packages changed during the run: " + text.List(paths) + ". If that was not you, the set-up, a gate or an agent did it; install or remove them again."
	}
	return fmt.Sprintf("Your checkout changed during the work on %s: %s. If that was not you, an agent wrote outside its worktree. We left the files as they are; see `git status`.",
		text.List(o.Units), text.List(paths))
}
