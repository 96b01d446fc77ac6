package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/ralph-fanout/ralph-fanout/internal/fleet"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A worker stands in no repository, so it reads no ralph-fanout.toml.
type workerCmd struct {
	Temporal    string   `env:"RALPH_FANOUT_TEMPORAL" placeholder:"HOST:PORT" help:"The Temporal server (default: from Temporal's own settings)."`
	Remote      []string `env:"RALPH_FANOUT_REMOTE" required:"" sep:"none" placeholder:"URL" help:"A git remote to serve. Repeatable."`
	Jobs        int      `env:"RALPH_FANOUT_JOBS" short:"j" default:"4" placeholder:"N" help:"Attempts at once."`
	Namespace   string   `env:"RALPH_FANOUT_NAMESPACE" placeholder:"NAME" help:"Temporal's namespace."`
	TaskQueue   string   `env:"RALPH_FANOUT_TASK_QUEUE" placeholder:"NAME" help:"The fleet's name there (default: ralph-fanout)."`
	Name        string   `env:"RALPH_FANOUT_NAME" placeholder:"NAME" help:"What runs call this machine (default: its host name)."`
	GateJobs    int      `env:"RALPH_FANOUT_GATE_JOBS" placeholder:"N" help:"Gates at once (default: the number of cores, at least 2)."`
	Setup       string   `env:"RALPH_FANOUT_SETUP" placeholder:"CMD" help:"Provision a worktree, for runs that give no --setup."`
	Copy        []string `env:"RALPH_FANOUT_COPY" sep:"none" placeholder:"GLOB" help:"Files in the current folder to bring into worktrees, such as .env. Repeatable."`
	WorktreeDir string   `env:"RALPH_FANOUT_WORKTREE_DIR" type:"path" placeholder:"DIR" help:"Where clones and worktrees live (default: your cache folder)."`
}

func (c *workerCmd) Run() error {
	if c.Jobs < 1 || c.Jobs > 1000 || c.GateJobs < 0 {
		return errors.New("--jobs must be from 1 to 1000, and --gate-jobs 1 or more")
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if c.WorktreeDir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("no folder for worktrees: %w; choose one with --worktree-dir", err)
		}
		c.WorktreeDir = filepath.Join(cache, "ralph-fanout")
	}
	host, _ := os.Hostname() // the name is only shown
	out := log.New(os.Stdout, "", log.LstdFlags)
	ctx, drain := watchWorkerSignals()
	o := fleet.ServeOptions{Server: fleet.Server{Address: c.Temporal, Namespace: c.Namespace, TaskQueue: c.TaskQueue},
		Name: cmp.Or(c.Name, host), Jobs: c.Jobs, GateJobs: c.GateJobs, Dir: c.WorktreeDir, Setup: c.Setup, Copy: c.Copy, CopyFrom: here, Drain: drain,
		Logf: func(format string, args ...any) { out.Print(secret.Mask(text.Clean(fmt.Sprintf(format, args...)))) }}
	for _, url := range c.Remote {
		o.Remotes = append(o.Remotes, fleet.ParseRemote(here, url))
	}
	return cmp.Or(fleet.Serve(ctx, o), context.Cause(ctx))
}

// watchWorkerSignals takes over from watchSignals, which would not wait for an
// agent: the first signal drains, and the second ends the context.
func watchWorkerSignals() (context.Context, <-chan struct{}) {
	ending := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		ending = append(ending, syscall.SIGHUP)
	}
	signals, drain := make(chan os.Signal, 2), make(chan struct{})
	signal.Reset(ending...)
	signal.Notify(signals, ending...)
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		<-signals
		close(drain)
		code := exitCode(143)
		if <-signals == syscall.SIGINT {
			code = 130
		}
		cancel(code)
		exitSoon(code)
	}()
	return ctx, drain
}
