package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralph-fanout/ralph-fanout/internal/gate"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// maxSignWait leaves time to touch a security key, or to answer a dialog.
const maxSignWait = 30 * time.Second

// checkCommits makes sure that the units' commits can be made, before any agent is paid for one.
func (s *Session) checkCommits(ctx context.Context) error {
	for _, u := range s.plan.Units {
		if _, err := s.customSubject(s.source.kind(u), u.ID, u.Title, u.Files); err != nil {
			return fmt.Errorf("in %s: %w", s.Settings.Origin("message"), err)
		}
	}
	if s.Settings.Hooks {
		if err := s.findHooks(ctx); err != nil {
			return err
		}
	}
	if s.options.DryRun {
		return nil
	}
	return s.missing(s.queue.SignAsConfigured(ctx, s.head, min(maxSignWait, cmp.Or(s.Settings.GateTimeout, maxSignWait))))
}

// findHooks looks up the folder of the user's hooks, and the scripts that those in their configuration run.
func (s *Session) findHooks(ctx context.Context) (err error) {
	for _, event := range []string{"pre-commit", "commit-msg"} {
		commands, err := s.repo.HookCommands(ctx, event)
		if err != nil {
			return err
		}
		for _, command := range commands {
			s.hookScripts = append(s.hookScripts, gate.ScriptFiles(command)...)
		}
	}
	s.hooksDir, err = s.repo.HooksDir(ctx)
	return err
}

// customSubject is what --message makes of a unit, or "" where it does not apply.
func (s *Session) customSubject(kind state.Kind, id, title string, files []string) (string, error) {
	template := s.Settings.Message
	if template == "" {
		return "", nil
	}
	subject, err := placeholder.Subject(template, text.Head(text.Line(cmp.Or(title, id)), 200), s.valuesInCheckout(id, files))
	switch {
	case err != nil && (kind == state.Before || kind == state.After):
		return "", nil // the template is about files, and these have none
	case err == nil && subject == "":
		return "", errors.New("the subject is empty; give it some text")
	}
	return subject, err
}

// hookMessage is the message that the commit-msg hook left on a unit's work, if it ran.
func (s *Session) hookMessage(ctx context.Context, o offer) (string, error) {
	if !o.request.Checks.Hooks {
		return "", nil
	}
	commit, err := s.repo.ReadCommit(ctx, o.commit)
	if strings.TrimSpace(commit.Message) == git.WorkMessage {
		return "", nil
	}
	return commit.Message, err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// hookCopies are globs of the hooks that git does not track, such as husky's.
func (s *Session) hookCopies() []string {
	switch {
	case !filepath.IsLocal(s.hooksDir):
		return nil
	case s.hooksDir == ".":
		return []string{"pre-commit", "commit-msg"}
	}
	return []string{globEscaper.Replace(s.hooksDir) + "/**"}
}

// hookGuards are globs of the hooks that a unit could rewrite, less those whose guard is lifted.
func (s *Session) hookGuards() []string {
	names := slices.Clone(s.hookScripts)
	if dir := s.hooksDir; filepath.IsLocal(dir) {
		if path.Base(dir) == "_" {
			dir = path.Dir(dir) // husky's are stubs that call the scripts above them
		}
		names = append(names, path.Join(dir, "pre-commit"), path.Join(dir, "commit-msg"))
	}
	var globs []string
	for _, name := range names {
		if !slices.ContainsFunc(s.Settings.Protect, func(glob string) bool {
			glob, lifts := strings.CutPrefix(glob, "!")
			return lifts && doublestar.MatchUnvalidated(path.Join(glob, "**"), name)
		}) {
			globs = append(globs, globEscaper.Replace(name))
		}
	}
	return globs
}

func (s *Session) subject(u *state.Unit) string {
	// The plan was checked; a unit that came since and does not fit gets the default.
	if subject, _ := s.customSubject(u.Kind, u.ID, u.Title, u.Files); subject != "" {
		return subject
	}
	switch u.Kind {
	case state.Files:
		return "Migrate " + text.Name(u.ID)
	case state.Story:
		return fmt.Sprintf("feat: [%s] - %s", text.Name(u.ID), text.Head(text.Line(cmp.Or(u.Title, u.ID)), 200))
	}
	return u.Title
}

// warnOfLineEnds warns that every line of some files has changed. Only the first such unit gets the remedy.
func (l *loop) warnOfLineEnds(unit string, result worker.Result) {
	for _, to := range []string{"CRLF", "LF"} {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(result.LineEnds)), func(name string) bool { return result.LineEnds[name] != to })
		if len(names) == 0 {
			continue
		}
		warning := fmt.Sprintf("%s changed every line end to %s in %s.", text.Name(unit), to, text.List(names))
		if !slices.Contains(l.checkout.lineEnds, to) {
			l.checkout.lineEnds = append(l.checkout.lineEnds, to)
			warning += " If that was not meant, " + lineEndRemedies[to]
		}
		l.Warnings = append(l.Warnings, warning)
	}
}

var lineEndRemedies = map[string]string{
	"CRLF": "commit `* text=auto` in .gitattributes (core.autocrlf does not count here), or convert them back with --fix 'dos2unix {files}'.",
	"LF":   "have the agent keep them, or convert them back with --fix 'unix2dos {files}'.",
}
