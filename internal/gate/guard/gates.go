package guard

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/gate/shell"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A gateTrace follows gates to the scripts that they run at the base commit.
type gateTrace struct {
	inspection
	// altered holds the changes to existing files that the guard covers, by old path.
	altered    map[string]git.Change
	followed   map[packageScript]bool
	violations []string
}

type packageScript struct{ manifest, name string }

func (in inspection) rewrittenGates(ctx context.Context) ([]string, error) {
	t := gateTrace{inspection: in, altered: map[string]git.Change{}, followed: map[packageScript]bool{}}
	for _, c := range in.changes {
		onlyMode := c.Status == 'M' && c.OID == c.OldOID
		if c.Status != 'A' && !onlyMode && !in.owns(c) && !in.lifted(c) {
			t.altered[c.OldPath] = c
		}
	}
	if len(t.altered) == 0 {
		return nil, nil
	}
	for _, command := range in.Gates {
		if err := t.command(ctx, command, ".", false); err != nil {
			return nil, err
		}
	}
	return t.violations, nil
}

func (t *gateTrace) report(what string) {
	violation := "changed " + what + ", which a gate runs: restore it and fix the code instead"
	if !slices.Contains(t.violations, violation) {
		t.violations = append(t.violations, violation)
	}
}

// command traces a gate, or with inPackage the text of a package.json script.
func (t *gateTrace) command(ctx context.Context, command, dir string, inPackage bool) error {
	for _, c := range shell.Calls(command, dir) {
		for _, file := range c.Files() {
			t.file(file, inPackage)
		}
		if _, inner := c.Interpreted(); inner != "" {
			if err := t.command(ctx, inner, c.Dir, inPackage); err != nil {
				return err
			}
		}
		for _, s := range c.PackageScripts() {
			if err := t.scripts(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *gateTrace) file(script string, inPackage bool) {
	// With "test": "node test.js", that file is where a unit adds its tests.
	if inPackage && filename.IsTest(script) && path.Ext(script) != ".sh" {
		return
	}
	if _, ok := t.altered[script]; ok {
		t.report(text.Name(script))
	}
}

func (t *gateTrace) scripts(ctx context.Context, s shell.ScriptCall) error {
	if len(s.Names) == 0 || s.Dir == shell.Unknown || strings.HasPrefix(s.Dir+"/", "../") {
		return nil
	}
	if len(s.Workspaces) > 0 {
		return t.workspaceScripts(ctx, s)
	}
	// Package managers use the nearest manifest at or above their folder.
	for dir := s.Dir; ; dir = path.Dir(dir) {
		manifest := path.Join(dir, "package.json")
		pkg, found, err := t.readPackage(ctx, t.base+":"+manifest)
		if found {
			return t.compare(ctx, manifest, pkg, s)
		}
		if err != nil || dir == "." {
			return err
		}
	}
}

// workspaceScripts looks only at the manifests above an altered file, which
// spares listing every workspace.
func (t *gateTrace) workspaceScripts(ctx context.Context, s shell.ScriptCall) error {
	seen := map[string]bool{".": true}
	for _, c := range t.changes {
		if _, ok := t.altered[c.OldPath]; !ok {
			continue
		}
		for dir := path.Dir(c.OldPath); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			manifest := path.Join(dir, "package.json")
			pkg, found, err := t.readPackage(ctx, t.base+":"+manifest)
			if found && s.Selects(pkg.Name, dir) {
				err = t.compare(ctx, manifest, pkg, s)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// compare checks the scripts that s runs in one manifest, and follows them. A
// script that the base lacks is the unit's to write, but a new pre or post
// script changes an existing one.
func (t *gateTrace) compare(ctx context.Context, manifest string, before shell.Package, s shell.ScriptCall) error {
	after := before
	if c, ok := t.altered[manifest]; ok {
		after = shell.Package{}
		if c.Status == 'M' {
			var err error
			if after, _, err = t.readPackage(ctx, c.OID); err != nil {
				return err
			}
		}
	}
	for _, main := range s.Matching(before.Scripts) {
		for _, name := range []string{"pre" + main, main, "post" + main} {
			if t.followed[packageScript{manifest, name}] {
				continue
			}
			t.followed[packageScript{manifest, name}] = true
			if after.Scripts == nil {
				t.report("the scripts of " + text.Name(manifest) + " (now missing, or not valid JSON)")
			} else if after.Scripts[name] != before.Scripts[name] {
				t.report(fmt.Sprintf("the script %q in %s", name, text.Name(manifest)))
			}
			if err := t.command(ctx, before.Scripts[name], path.Dir(manifest), true); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPackage takes a manifest that does not parse for one without scripts.
func (t *gateTrace) readPackage(ctx context.Context, object string) (pkg shell.Package, found bool, err error) {
	data, err := t.repo.Read(ctx, object)
	if errors.Is(err, fs.ErrNotExist) {
		return pkg, false, nil
	}
	if err != nil {
		return pkg, false, err
	}
	pkg, _ = shell.ParsePackage(data)
	return pkg, true, nil
}
