package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// FileName is the settings file, at the root of the user's checkout.
const FileName = "ralph-fanout.toml"

// configKey is the setting that names a file to read in place of that.
const configKey = "config"

const (
	maxFileBytes = 2 * text.MB
	maxKeys      = 1000
)

// Values are settings as text, by key.
type Values = map[string][]string

// An Origin is the kind of place that a setting came from.
type Origin int

// The origins.
const (
	Default Origin = iota
	File
	Env
	Flag
)

// A Layer is the settings of one origin.
type Layer struct {
	Origin Origin
	Values Values
	// file is the name of a File.
	file string
	// tables are the file's settings for one command only.
	tables map[string]Values
}

// commands may each have a table in the file.
var commands = []string{"migrate", "run", "loop"}

// For returns the file's settings as the command sees them: its table over the top level.
func (l Layer) For(command string) Layer {
	return Layer{Origin: l.Origin, file: l.file, Values: l.tables[command]}.Over(l.Values)
}

// describe names a setting as the user wrote it.
func (l Layer) describe(f field) string {
	switch l.Origin {
	case Flag:
		return "--" + f.key
	case Env:
		return f.variable()
	case File:
		return f.key + " in " + l.file
	case Default:
	}
	return "default"
}

// Add gives the layer a flag's value, if the flag is a setting.
func (l *Layer) Add(key string, value any) {
	f, ok := lookup(key)
	if !ok {
		return
	}
	list, ok := value.([]string)
	if !ok {
		list = []string{fmt.Sprint(value)}
	}
	l.put(f, list, ".")
}

func (l *Layer) put(f field, values []string, dir string) {
	if words, isPath := f.Tag.Lookup("path"); isPath {
		values = slices.Clone(values)
		for i, value := range values {
			if !slices.Contains(strings.Split(words, ","), value) {
				values[i] = absolute(value, dir)
			}
		}
	}
	if l.Values == nil {
		l.Values = Values{}
	}
	l.Values[f.key] = values
}

func absolute(path, dir string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	abs, _ := filepath.Abs(filepath.Join(dir, path)) // fails only without a current folder, which git reports
	return abs
}

// FromEnv reads the RALPH_FANOUT_* variables. A repeatable setting has a value a line.
func FromEnv() Layer {
	l := Layer{Origin: Env}
	for _, f := range fields {
		switch value := os.Getenv(f.variable()); {
		case value == "":
		case f.repeatable():
			l.put(f, strings.FieldsFunc(value, func(r rune) bool { return r == '\n' }), ".")
		default:
			l.put(f, []string{value}, ".")
		}
	}
	return l
}

// FromFile reads the settings file that the last of the layers above it names, or else the one in root, if there is one.
func FromFile(root string, above ...Layer) (Layer, error) {
	path, named := filepath.Join(root, FileName), false
	for _, l := range above {
		if values := l.Values[configKey]; len(values) > 0 {
			path, named = values[0], true
		}
	}
	l, dir := Layer{Origin: File, file: text.Name(filepath.Base(path))}, filepath.Dir(path)
	content, err := text.ReadFileUpTo(path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !named:
		return l, nil
	case errors.Is(err, text.ErrTooLarge):
		return l, fmt.Errorf("%w; move long text to a `prompt-file`, and lists of paths to `files-from`", err)
	case err != nil && named:
		return l, fmt.Errorf("cannot read the settings: %w; name their file with --config", err)
	case err != nil:
		return l, err
	}
	if err := l.checkKeyCount(content); err != nil {
		return l, err
	}
	// The keys are those of Settings, in two spellings, and are typed when the layers are resolved.
	var table map[string]any
	if err := toml.Unmarshal([]byte(content), &table); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := bad.Position()
			cause := text.Line(strings.TrimPrefix(bad.Error(), "toml: "))
			// The parser would name the first byte of a no-break space or a curly quote as if it were a letter.
			if r := runeAt(content, line, column); r >= utf8.RuneSelf && strings.Contains(cause, "U+") {
				cause = fmt.Sprintf("%#U is not a plain space, quote or letter; type it again", r)
			}
			return l, fmt.Errorf("%s:%d:%d: %s; a setting looks like `jobs = 8` or `gate = [\"npm test\"]`", l.file, line, column, cause)
		}
		return l, fmt.Errorf("%s: %w", l.file, err)
	}
	l.tables = map[string]Values{}
	for _, command := range commands {
		if inner, ok := table[command].(map[string]any); ok {
			own, err := fromTable(inner, l.file, dir)
			if err != nil {
				return l, err
			}
			l.tables[command] = own.Values
			delete(table, command)
		}
	}
	top, err := fromTable(table, l.file, dir)
	l.Values = top.Values
	return l, err
}

// runeAt returns the character at a line and a column in bytes, both from 1, or else 0.
func runeAt(content string, line, column int) rune {
	for s := range strings.Lines(content) {
		if line--; line == 0 && column >= 1 && column <= len(s) {
			r, _ := utf8.DecodeRuneInString(s[column-1:])
			return r
		}
	}
	return 0
}

// checkKeyCount comes before decoding, whose time is quadratic in the keys. It leaves syntax errors to that.
func (l Layer) checkKeyCount(content string) error {
	var parser unstable.Parser
	keys := 0
	for parser.Reset([]byte(content)); parser.NextExpression(); {
		if keys += countKeys(parser.Expression()); keys > maxKeys {
			return fmt.Errorf("%s has more than the limit of 1,000 keys; keep only settings in it, which are the long flags of `ralph-fanout migrate --help`", l.file)
		}
	}
	return nil
}

func countKeys(node *unstable.Node) (keys int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		keys += countKeys(children.Node())
	}
	return keys
}

func fromTable(table map[string]any, file, dir string) (Layer, error) {
	l := Layer{Origin: File, file: file}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		f, ok := lookup(key)
		if !ok {
			hint := text.Suggest(key, append(Keys(), commands...))
			if hint == "" {
				hint = "; the keys are the long flags of `ralph-fanout migrate --help`, at the top level or under [migrate], [run] or [loop]"
			}
			return l, fmt.Errorf("%s: unknown key %q%s", l.file, text.Head(key, 100), hint)
		}
		if f.key == configKey {
			return l, fmt.Errorf("%s: one settings file cannot name another; remove `config`, and pass --config FILE", l.file)
		}
		if _, twice := l.Values[f.key]; twice {
			return l, fmt.Errorf("%s: %s is set twice, in two spellings; remove one", l.file, f.key)
		}
		items, isList := table[key].([]any)
		if !isList {
			items = []any{table[key]}
		}
		values := []string{}
		for _, item := range items {
			switch item.(type) {
			case string, int64, float64, bool:
				values = append(values, fmt.Sprint(item))
			default:
				return l, fmt.Errorf("%s: %s takes text, a number or true or false, as in `%s = \"...\"`", l.file, key, key)
			}
		}
		l.put(f, values, dir)
	}
	return l, nil
}

// Over returns l with the values of lower that l neither sets nor rivals.
func (l Layer) Over(lower Values) Layer {
	merged := Values{}
	for _, f := range fields {
		if values, ok := l.Values[f.key]; ok {
			merged[f.key] = values
		} else if values, ok := lower[f.key]; ok && !l.rivals(f) {
			merged[f.key] = values
		}
	}
	return Layer{Origin: l.Origin, file: l.file, Values: merged}
}

// rivals reports whether l sets something that displaces f.
func (l Layer) rivals(f field) bool {
	group := f.Tag.Get("rival")
	return group != "" && slices.ContainsFunc(fields, func(other field) bool {
		return other.key != f.key && other.Tag.Get("rival") == group && l.enables(other)
	})
}

func (l Layer) enables(f field) bool {
	values := l.Values[f.key]
	return len(values) > 0 && values[0] != "" && (f.Type.Name() != "bool" || values[0] != "false")
}
