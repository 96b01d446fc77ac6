package deps

import (
	"cmp"
	"os"
	"path"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// SharedCargoFolders returns the variables to set so that cargo builds in a
// worktree: those of its build folders that the user's settings put where all
// worktrees would share them. The worktrees will be in the folder pool.
func SharedCargoFolders(root, pool string, tracked []string) (variables []string) {
	shared := func(dir string) bool { return dir != "" && (!filepath.IsLocal(dir) || dir[0] == '{') }
	target := shared(cmp.Or(os.Getenv("CARGO_TARGET_DIR"), os.Getenv("CARGO_BUILD_TARGET_DIR")))
	build := shared(os.Getenv("CARGO_BUILD_BUILD_DIR"))
	read := func(file string, isShared func(string) bool) {
		var config struct {
			Build struct {
				Target string `toml:"target-dir"`
				Build  string `toml:"build-dir"`
			}
		}
		content, _ := text.ReadFile(file) // cargo reports what is wrong with it
		_ = toml.Unmarshal([]byte(content), &config)
		target, build = target || isShared(config.Build.Target), build || isShared(config.Build.Build)
	}
	rust := false
	for _, name := range tracked {
		rust = rust || path.Base(name) == "Cargo.toml"
		if dir := path.Dir(name); path.Base(dir) == ".cargo" {
			read(filepath.Join(root, name), func(folder string) bool {
				return shared(folder) && (filepath.IsAbs(folder) || shared(filepath.Join(path.Dir(dir), folder)))
			})
		}
	}
	if rust {
		// Any folder that these name is outside the worktree.
		dirs := []string{cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(os.Getenv("HOME"), ".cargo"))}
		for dir := pool; dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			dirs = append(dirs, filepath.Join(dir, ".cargo"))
		}
		for _, dir := range dirs {
			for _, file := range disk.Glob(dir, "config", "config.toml") {
				read(file, func(folder string) bool { return folder != "" })
			}
		}
	}
	if target {
		variables = append(variables, "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")
	}
	if build {
		variables = append(variables, "CARGO_BUILD_BUILD_DIR")
	}
	return variables
}
