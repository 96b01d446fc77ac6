package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// globalFlags stand before or after any command.
type globalFlags struct {
	Directory []string `short:"C" sep:"none" placeholder:"DIR" help:"Run as if started in DIR. Other relative paths start there."`
	Config    string   `placeholder:"FILE" help:"Read this file in place of ralph-fanout.toml. A run remembers it."`
}

func readsSettings(command *kong.Node) bool {
	return !slices.Contains([]string{"init", "completion", "worker"}, command.Path())
}

// inherited returns the global flags that a command takes, which kong keeps at the root.
func inherited(command *kong.Node) []*kong.Flag {
	if command.Parent == nil {
		return nil
	}
	return slices.DeleteFunc(command.Parent.AllFlags(false)[0], func(f *kong.Flag) bool {
		return f.Name != "directory" && (f.Name != "config" || !readsSettings(command))
	})
}

// parseInPlace reads the command line in the folder that -C names, and returns the settings among its flags.
func parseInPlace(args []string) (*kong.Context, config.Layer, error) {
	flags := config.Layer{Origin: config.Flag}
	parsed, err := parse(args)
	if err != nil {
		return nil, flags, err
	}
	global := parsed.Model.Target.Addr().Interface().(*cli).globalFlags
	typedAt, _ := filepath.Abs(global.Config) // it only feeds a hint
	for _, dir := range global.Directory {
		if err := os.Chdir(dir); err != nil {
			return nil, flags, fmt.Errorf("-C %s: %w; name the repository's folder", shellWord(dir), errors.Unwrap(err))
		}
	}
	if len(global.Directory) > 0 {
		if view.Dir, err = os.Getwd(); err != nil {
			return nil, flags, err
		}
		// kong makes paths absolute as it reads them.
		if parsed, err = parse(args); err != nil {
			return nil, flags, err
		}
	}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			flags.Add(step.Flag.Name, step.Flag.Target.Interface())
		}
	}
	named, given := flags.Values["config"]
	switch {
	case !given:
	case !readsSettings(parsed.Selected()):
		err = fmt.Errorf("`%s` reads no settings file; drop --config", parsed.Selected().Path())
	case named[0] == "":
		err = errors.New("--config is empty; name a settings file")
	case absent(named[0]) && !absent(typedAt):
		err = fmt.Errorf("there is no file %s, and with -C paths start at that folder; give --config %s", text.Name(named[0]), shellWord(typedAt))
	}
	return parsed, flags, err
}

func absent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// program begins a printed command that has no run from which to take its settings file.
func program(flags config.Layer) string {
	if named := flags.Values["config"]; named != nil {
		return view.Program() + " --config " + shellWord(named[0])
	}
	return view.Program()
}
