package git

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

//go:embed fence
var fenceFiles embed.FS

// privateDir, in a worktree's git directory, takes the hooks and settings that
// commands would write to the user's. Detach removes them.
const privateDir = "ralph-fanout.private"

// Fence installs, in dir, the hooks that keep an agent's git commands off the repository's shared
// refs. It returns the variables that turn them on, for this repository and its worktrees and no
// other. They add to those of Worktree.Private.
func (r *Repo) Fence(ctx context.Context, dir string) ([]string, error) {
	// Packing refs would trip the hook, and HeadHistory reads the reflog.
	files := map[string]string{"config": hooksConfig(dir, command{dir: r.Root}.hookNames(ctx)) +
		"[core]\nlogAllRefUpdates = true\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"}
	for _, name := range []string{"reference-transaction", "post-checkout", "pre-push"} {
		content, _ := fenceFiles.ReadFile("fence/" + name) // embedded, so it cannot fail
		files[name] = string(content)
	}
	// A hook manager that an earlier agent ran may have added hooks, or replaced ours.
	entries, _ := os.ReadDir(dir) // absent at first
	for _, entry := range entries {
		if name := entry.Name(); files[name] == "" && !entry.IsDir() && !strings.Contains(name, ".") {
			_ = os.Remove(filepath.Join(dir, name)) // another worker may have been first
		}
	}
	for name, content := range files {
		if err := install(filepath.Join(dir, name), content); err != nil {
			return nil, err
		}
	}
	common, config := patternEscaper.Replace(r.CommonDir), filepath.Join(dir, "config")
	return []string{parameters(includeIn(common, config), includeIn(common+"/worktrees/*", config)), "RALPH_GIT_FENCE=1"}, nil
}

// Private returns the variables that keep a command in the worktree from the user's hooks and
// configuration: what it installs or sets lasts until the next Detach. It installs a
// wrapper of git in bin, which must come first on the command's PATH.
func (w *Worktree) Private(ctx context.Context, bin string) ([]string, error) {
	if err := w.Check(); err != nil {
		return nil, err
	}
	dir := filepath.Join(w.gitDir, privateDir)
	hooks, hooksFile := filepath.Join(dir, "hooks"), filepath.Join(dir, "hooks.config")
	err := errors.Join(os.MkdirAll(hooks, 0o700), install(hooksFile, hooksConfig(hooks, w.command("").knownHookNames(ctx))))
	// If one of our commands has started us, the wrapper must not call itself.
	if program := proc.Command(ctx, "git").Path; err == nil && filepath.Dir(program) != bin {
		script, _ := fenceFiles.ReadFile("fence/bin/git") // embedded, so it cannot fail
		err = install(filepath.Join(bin, "git"), strings.Replace(string(script), "@GIT@", singleQuote(program), 1))
	}
	gitDir := patternEscaper.Replace(w.gitDir)
	return []string{
		parameters(includeIn(gitDir, hooksFile), includeIn(gitDir, filepath.Join(dir, "local"))),
		"RALPH_GIT_PRIVATE=" + dir,
		"SKIP_INSTALL_SIMPLE_GIT_HOOKS=1", // it finds the user's hooks without asking git
		"RALPH_GIT_HOME=" + os.Getenv("HOME") + ":" + os.Getenv("XDG_CONFIG_HOME") + ":" + os.Getenv("GIT_CONFIG_GLOBAL"),
	}, err
}

// privateIsUsed reports whether a command has put anything beside what Private makes.
func (w *Worktree) privateIsUsed() bool {
	entries, _ := os.ReadDir(filepath.Join(w.gitDir, privateDir))
	hooks, err := os.ReadDir(filepath.Join(w.gitDir, privateDir, "hooks"))
	return err != nil || len(hooks) > 0 || len(entries) != 2 || entries[1].Name() != "hooks.config"
}

// hooksConfig is a configuration that takes hooks from dir, and switches off the named ones.
func hooksConfig(dir string, off []string) string {
	config := "[core]\nhooksPath = \"" + quoteEscaper.Replace(dir) + "\"\n"
	for _, name := range off {
		config += "[hook \"" + quoteEscaper.Replace(name) + "\"]\nenabled = false\n"
	}
	return config
}

// install writes an executable file, unless it is there already. It does so by rename, since
// a command may be running it, and unsynced, since it is compared each time.
func install(name, content string) error {
	if old, _ := os.ReadFile(name); string(old) == content {
		return nil
	}
	next := name + "." + rand.Text()
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(next, []byte(content), 0o700), os.Rename(next, name))
}

// parameters returns the variable that holds settings. This form adds to the user's GIT_CONFIG_COUNT
// settings without renumbering them, and survives agents that hide variables with KEY in their names.
func parameters(settings ...string) string {
	return "GIT_CONFIG_PARAMETERS=" + strings.Join(settings, " ")
}

func parameter(key, value string) string { return singleQuote(key) + "=" + singleQuote(value) }

// includeIn is the setting that reads file in the git directories that match a pattern.
func includeIn(pattern, file string) string {
	return parameter("includeIf.gitdir:"+pattern+".path", file)
}

func singleQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
