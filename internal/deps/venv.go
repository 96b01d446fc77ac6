package deps

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
)

// pathFiles are the files of a site-packages folder in which installers record
// where an editable package's sources are.
var pathFiles = []string{"*.pth", "*editable*.py", "*.egg-link"}

const originFile = "*.dist-info/direct_url.json"

// repointVenv makes env, a copy of the virtual environment at original, run
// its own interpreter and import editable packages from the worktree.
func (m move) repointVenv(original, env string) error {
	own := newMove(original, env)
	patterns := []string{"bin/*", "lib/*/site-packages/" + originFile}
	for _, name := range pathFiles {
		patterns = append(patterns, "lib/*/site-packages/"+name)
	}
	for _, file := range disk.Glob(env, patterns...) {
		err := rewrite(file, file, func(content []byte) []byte {
			if _, body, ok := cutLauncher(content); ok {
				return slices.Concat(launcher(filepath.Join(env, "bin", "python")), m.inText(own.inText(body)))
			}
			return activating(m.inText(own.inText(content)), env)
		})
		if err != nil {
			return err
		}
	}
	for _, file := range disk.Glob(env, "lib/*/site-packages/*.dist-info/RECORD") {
		if err := rewrite(file, file, own.ownFiles); err != nil {
			return err
		}
	}
	return nil
}

// ownFiles moves a package's list of its files, and drops those that then lie elsewhere.
// Poetry lists them by their full paths, and deletes them when it installs again.
func (m move) ownFiles(record []byte) []byte {
	kept := []byte{}
	for line := range bytes.Lines(record) {
		if bytes.HasPrefix(bytes.TrimPrefix(line, []byte(`"`)), []byte("/")) {
			if line = m.inText(line); !bytes.Contains(line, []byte(m.to+"/")) {
				continue
			}
		}
		kept = append(kept, line...)
	}
	return kept
}

var activatedPath = regexp.MustCompile(`(?m)^(\s*(?:export )?VIRTUAL_ENV=)["']?/.*$`)

// activating makes a shell's activate script name env, whose path may need quotes that the original's did not.
func activating(script []byte, env string) []byte {
	return activatedPath.ReplaceAll(script, []byte("${1}"+strings.ReplaceAll(quoted(env), "$", "$$")))
}

// quoted is one word to sh.
func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'"'"'`) + "'" }

// Installers start a script in the second way when the interpreter's path is long or has spaces.
var launcherLines = regexp.MustCompile(`\A#!(?:(/.*/(?:python|pypy)[\d.t]*)|/bin/sh\n'''exec' ["']?(/.*/(?:python|pypy)[\d.t]*)["']? "\$0" "\$@".*\n' ?''')\n`)

// cutLauncher splits a Python script into the interpreter that it names and the rest.
func cutLauncher(script []byte) (python string, body []byte, ok bool) {
	match := launcherLines.FindSubmatch(script)
	if match == nil || bytes.HasPrefix(match[1], []byte("/usr/bin/env ")) {
		return "", nil, false
	}
	return string(match[1]) + string(match[2]), script[len(match[0]):], true
}

func launcher(python string) []byte {
	const longestShebang = 127
	if len(python)+3 <= longestShebang && !strings.ContainsAny(python, " \t\n") {
		return []byte("#!" + python + "\n")
	}
	return []byte("#!/bin/sh\n'''exec' " + quoted(python) + ` "$0" "$@"` + "\n' '''\n")
}

// inText moves the paths and file URLs in a text.
func (m move) inText(content []byte) []byte {
	asURL := func(dir string) string { return "file://" + (&url.URL{Path: dir}).EscapedPath() }
	moved := string(content)
	for _, root := range m.roots() {
		moved = replacePaths(moved, []string{asURL(root)}, func(_, _ string) string { return asURL(m.to) })
	}
	return []byte(replacePaths(moved, m.roots(), func(root, rest string) string {
		if _, done := within(m.to, root+rest); done { // the worktree may itself be inside the checkout
			return root
		}
		return m.to
	}))
}

// rewrite saves the edited text of the file from as to. It leaves out what is
// no text, such as a link or a compiled program.
func rewrite(from, to string, edit func([]byte) []byte) error {
	const largestText = 1 << 20
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestText {
		return err
	}
	// Not text.Decode: every other byte is written back as it was.
	old, err := os.ReadFile(from)
	if err != nil || bytes.IndexByte(old, 0) >= 0 {
		return err
	}
	edited := edit(old)
	if edited == nil || from == to && bytes.Equal(edited, old) {
		return nil
	}
	// A new file with a new time: the old one may be read-only, and Python trusts bytecode of the same time.
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	return os.WriteFile(to, edited, info.Mode().Perm())
}
