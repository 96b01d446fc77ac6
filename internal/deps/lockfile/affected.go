package lockfile

import (
	"context"
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"github.com/ralph-fanout/ralph-fanout/internal/deps"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

const pnpmWorkspace = "pnpm-workspace.yaml"

// Affected returns the lockfiles of commit whose manifests ask for other
// dependencies after changes: for each manifest, those of the nearest folder that has any.
func (r Rules) Affected(ctx context.Context, repo *git.Repo, commit string, changes []git.Change) []string {
	var files []string
	for _, c := range changes {
		var names []string
		for name, k := range kinds {
			if k.manifest == path.Base(c.Path) {
				names = append(names, name)
			}
		}
		if len(names) == 0 {
			continue
		}
		// An added or deleted manifest has nothing to read on one side.
		before, _ := repo.Read(ctx, c.OldOID)
		after, _ := repo.Read(ctx, c.OID)
		if c.Path == c.OldPath && reflect.DeepEqual(requirements(c.Path, before), requirements(c.Path, after)) {
			continue
		}
		for dir, found := c.Path, false; dir != "." && !found; {
			dir = path.Dir(dir)
			for _, name := range inUse(names, func(name string) ([]byte, error) { return repo.Read(ctx, commit+":"+path.Join(dir, name)) }) {
				files, found = append(files, path.Join(dir, name)), true
			}
			// Go modules share no go.sum.
			found = found || path.Base(c.Path) == "go.mod"
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return !r.regenerates(file) })
}

// inUse returns those of the lockfiles that a folder has, without one that
// another package manager left behind.
func inUse(names []string, read func(name string) ([]byte, error)) []string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := read(name)
		return err != nil
	})
	if len(names) < 2 || kinds[names[0]].manifest != "package.json" {
		return names
	}
	manager := deps.PackageManager(read)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(kinds[name].command, manager+" ") })
}

var requirementKey = regexp.MustCompile(`(?i)dependenc|^(overrides|resolutions|workspaces|members|sources|patch)$`)

// requirements returns the parts of a manifest that its lockfile follows. One
// that does not parse has none, and is for the gates to object to.
func requirements(file string, content []byte) map[string]any {
	found := map[string]any{}
	content = []byte(text.Decode(content))
	var document map[string]any
	switch path.Ext(file) {
	case ".json":
		_ = json.Unmarshal(content, &document)
	case ".toml":
		_ = toml.Unmarshal(content, &document)
	default:
		if mod, err := modfile.ParseLax(file, content, nil); err == nil {
			for _, r := range mod.Require {
				found[r.Mod.Path] = r.Mod.Version
			}
		}
	}
	collect(found, "", document)
	return found
}

func collect(found map[string]any, prefix string, table map[string]any) {
	for key, value := range table {
		if requirementKey.MatchString(key) {
			found[prefix+key] = value
		} else if inner, ok := value.(map[string]any); ok && key != "scripts" {
			collect(found, prefix+key+".", inner)
		}
	}
}
