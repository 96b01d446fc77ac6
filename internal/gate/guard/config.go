package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/gate/filename"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

var (
	configFile = regexp.MustCompile(`^(` +
		`(jest|vitest|playwright|cypress|ava|karma|wdio)([.-][\w-]+)*\.(config|conf|workspace)(\.[\w-]+)*\.([cm]?[jt]s|json)|` +
		`[tj]sconfig([.-].+)?\.json|\.mocharc(\..+)?|jasmine\.json|\.flowconfig|` +
		`\.?pytest\.(ini|toml)|\.?mypy\.ini|pyrightconfig\.json|nextest\.toml|\.rspec|phpunit\.xml(\.dist)?)$`)
	viteFile    = regexp.MustCompile(`^vite\.config\.[cm]?[jt]s$`)
	vitestBlock = regexp.MustCompile(`\btest\s*:\s*\{`)
	iniSection  = regexp.MustCompile(`^\[(tool:pytest|pytest|mypy(-.*)?)\]`)
)

func (in inspection) editedConfig(ctx context.Context) (string, error) {
	if !in.KeepConfig {
		return "", nil
	}
	return in.editedSettings(ctx, "test runner's or type checker's", configFile, settingsIn)
}

// editedSettings guards the files whose names match whole, and what partOf picks out of others.
func (in inspection) editedSettings(ctx context.Context, whose string, whole *regexp.Regexp, partOf func(name string) func(content string) any) (string, error) {
	var places []string
	for _, c := range in.changes {
		if in.owns(c) || in.lifted(c) || c.Status == 'M' && c.OID == c.OldOID || filename.IsTestSupport(c.OldPath) {
			continue
		}
		name := path.Base(c.OldPath)
		if whole.MatchString(name) || whole.MatchString(path.Base(c.Path)) {
			places = append(places, c.OldPath)
			continue
		}
		settings := partOf(name)
		if settings == nil {
			continue
		}
		before, err := in.read(ctx, c.OldMode, c.OldOID)
		if err != nil {
			return "", err
		}
		after, err := in.read(ctx, c.Mode, c.OID)
		if err != nil {
			return "", err
		}
		if !reflect.DeepEqual(settings(text.Decode(before)), settings(text.Decode(after))) {
			places = append(places, c.OldPath)
		}
	}
	if len(places) == 0 {
		return "", nil
	}
	return fmt.Sprintf("changed the %s settings in %s: restore them and fix the code instead", whose, text.List(places)), nil
}

// settingsIn returns what picks the guarded settings out of a file that holds
// others too, or nil. A file that does not parse has none.
func settingsIn(name string) func(content string) any {
	switch {
	case name == "package.json":
		return func(content string) any {
			var keys struct{ Jest, Mocha, Ava any }
			_ = json.Unmarshal([]byte(content), &keys)
			return keys
		}
	case name == "pyproject.toml":
		return func(content string) any {
			var tables struct {
				Tool struct{ Pytest, Mypy, Pyright any }
			}
			_ = toml.Unmarshal([]byte(content), &tables)
			return tables
		}
	case name == "setup.cfg" || name == "tox.ini":
		return func(content string) any { return iniSettings(content, iniSection) }
	case viteFile.MatchString(name):
		return func(content string) any {
			code := blank(content, scriptSyntax.opaque)
			if at := vitestBlock.FindStringIndex(code); at != nil {
				return strings.Join(strings.Fields(content[at[0]:closing(code, at[1]-1)]), "")
			}
			return ""
		}
	}
	return nil
}

func iniSettings(content string, sections *regexp.Regexp) any {
	var lines []string
	inside := false
	for line := range strings.Lines(content) {
		if strings.HasPrefix(line, "[") {
			inside = sections.MatchString(line)
		}
		if line = strings.TrimSpace(line); inside && line != "" && line[0] != '#' && line[0] != ';' {
			lines = append(lines, line)
		}
	}
	return lines
}
