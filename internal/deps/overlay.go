package deps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// An interpreter is a Python installation or virtual environment of the user's, as it describes itself.
type interpreter struct {
	// Program is what was started, and Base the interpreter that a virtual environment is made from.
	Program, Base string
	Prefix        string
	Version       string
	// Sites are the folders of installed packages, in the order of their search, and Scripts those of their commands.
	Sites, Scripts []string
	// Lib is where a virtual environment of this interpreter keeps its packages.
	Lib string
}

const describeInterpreter = `import sys
sys.path = [p for p in sys.path if p]
import json, os, site, sysconfig
user = site.ENABLE_USER_SITE
sites = site.getsitepackages() + ([site.getusersitepackages()] if user else [])
print()
print(json.dumps({
    "Program": sys.executable,
    "Base": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "Prefix": sys.prefix,
    "Version": "%d.%d.%d" % sys.version_info[:3],
    "Sites": [p for p in sys.path if p in sites],
    "Scripts": ([os.path.join(site.getuserbase(), "bin")] if user else []) + [sysconfig.get_path("scripts"), os.path.dirname(sys.executable)],
    "Lib": sysconfig.get_path("purelib", "posix_prefix", {"base": "."}),
}))`

// describe asks a Python about itself, in dir, where a version manager picks the project's.
func describe(ctx context.Context, python, dir string) (in interpreter, ok bool) {
	answer := lastLine(ctx, dir, python, "-B", "-c", describeInterpreter)
	return in, json.Unmarshal([]byte(answer), &in) == nil && filepath.IsLocal(in.Lib)
}

// lastLine is the last line that a command prints, or "" if it fails: a tool that does not work has nothing to give.
func lastLine(ctx context.Context, dir, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := proc.Command(ctx, program, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	lines := strings.TrimSpace(string(out))
	return lines[strings.LastIndexByte(lines, '\n')+1:]
}

// overlay makes env a virtual environment that reads the interpreter's packages where they
// are, imports the editable ones from the worktree, and takes new installs itself.
func (in interpreter) overlay(env string, m move) error {
	bin, site := filepath.Join(env, "bin"), filepath.Join(env, in.Lib)
	if err := errors.Join(os.MkdirAll(bin, 0o755), os.MkdirAll(site, 0o755)); err != nil {
		return err
	}
	config := fmt.Sprintf("home = %s\ninclude-system-site-packages = false\nversion = %s\n", filepath.Dir(in.Base), in.Version)
	err := errors.Join(os.WriteFile(filepath.Join(env, "pyvenv.cfg"), []byte(config), 0o644), os.Symlink("lib", filepath.Join(env, "lib64")),
		// First in name order, since the other .pth files import from these folders.
		os.WriteFile(filepath.Join(site, "00-inherited.pth"), []byte(strings.Join(in.Sites, "\n")+"\n"), 0o644))
	names := []string{"python3", "python" + strings.TrimSuffix(in.Version, filepath.Ext(in.Version))}
	// On some systems the short name is absent, or another Python's.
	if short := filepath.Join(filepath.Dir(in.Program), "python"); isVenv(in.Prefix) || resolve(short) == in.Base && proc.OnPath("python") {
		names = append(names, "python")
	}
	for _, name := range names {
		err = errors.Join(err, os.Symlink(in.Base, filepath.Join(bin, name)))
	}
	// Backward, so that what Python would find first is written last.
	for _, from := range slices.Backward(in.Sites) {
		err = errors.Join(err, inheritPaths(from, site, m))
	}
	for _, from := range slices.Backward(slices.Compact(slices.Clone(in.Scripts))) {
		err = errors.Join(err, in.inheritScripts(from, env))
	}
	return err
}

// inheritPaths copies the files that Python reads only in an environment's own site-packages.
func inheritPaths(from, to string, m move) (err error) {
	for _, file := range disk.Glob(from, pathFiles...) {
		if strings.HasSuffix(file, "-nspkg.pth") { // it looks beside itself, and Python 3 does without
			continue
		}
		err = errors.Join(err, rewrite(file, filepath.Join(to, filepath.Base(file)), func(content []byte) []byte {
			lines := strings.Split(string(m.inText(content)), "\n")
			for i, line := range lines {
				if filepath.Ext(file) == ".pth" && line != "" && !filepath.IsAbs(line) && disk.Exists(from, line) {
					lines[i] = m.apply(filepath.Join(from, line))
				}
			}
			return []byte(strings.Join(lines, "\n"))
		}))
	}
	// With its own record of an editable package, an installer replaces that and not the user's.
	for _, file := range disk.Glob(from, originFile) {
		if origin, _ := os.ReadFile(file); !slices.Equal(origin, m.inText(origin)) { // unreadable, it names nothing
			record := filepath.Join(to, filepath.Base(filepath.Dir(file)))
			err = errors.Join(err, Copy(context.Background(), filepath.Dir(file), record), rewrite(file, filepath.Join(record, filepath.Base(file)), m.inText))
			for _, list := range disk.Glob(record, "RECORD") {
				err = errors.Join(err, rewrite(list, list, newMove(from, to).ownFiles))
			}
		}
	}
	return err
}

// inheritScripts gives env the commands in from that run this interpreter.
func (in interpreter) inheritScripts(from, env string) (err error) {
	python, own := filepath.Join(env, "bin", "python3"), newMove(in.Prefix, env)
	inVenv := isVenv(filepath.Dir(from))
	for _, file := range disk.Glob(from, "*") {
		to := filepath.Join(env, "bin", filepath.Base(file))
		if !inVenv && !isScript(file) {
			continue
		}
		err = errors.Join(err, rewrite(file, to, func(content []byte) []byte {
			named, body, ok := cutLauncher(content)
			switch {
			case ok && (inVenv || resolve(named) == in.Base && !isVenv(filepath.Dir(filepath.Dir(named)))):
				return append(launcher(python), body...)
			case inVenv:
				return activating(own.inText(content), env)
			}
			return nil
		}))
		// Some packages look for their compiled program beside the interpreter.
		if inVenv && !disk.Exists(to) {
			err = errors.Join(err, Copy(context.Background(), file, to))
		}
	}
	return err
}

// isScript spares us reading all of /usr/bin.
func isScript(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, err = file.Read(start[:])
	return err == nil && string(start[:]) == "#!"
}
