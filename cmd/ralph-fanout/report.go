package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/web"
)

type reportCmd struct {
	whichRun
	JUnit string `name:"junit" placeholder:"FILE" help:"Write JUnit XML, with a test case for each unit."`
	HTML  string `name:"html" placeholder:"FILE" help:"Write the web page as one self-contained file."`
}

func (c *reportCmd) Run(ctx context.Context, flags config.Layer) error {
	w, r, err := openRun(ctx, flags)
	if err != nil {
		return err
	}
	defer w.Close()
	if c.JUnit == "" && c.HTML == "" {
		o := w.reportOptions()
		o.Shards = w.shards(r)
		fmt.Print(view.Report(r, o))
	}
	if c.JUnit != "" {
		content, err := view.JUnit(r, w.reportOptions())
		if err != nil {
			return err
		}
		if err := writeReport(c.JUnit, content); err != nil {
			return err
		}
	}
	if c.HTML == "" {
		return nil
	}
	var page bytes.Buffer
	if err := web.WriteHTML(ctx, &page, web.Options{Repo: w.Repo, Store: w.store, Run: r.Open}); err != nil {
		return err
	}
	return writeReport(c.HTML, page.Bytes())
}

func writeReport(path string, content []byte) error {
	if path == "-" {
		_, err := os.Stdout.Write(content)
		return err
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return fmt.Errorf("cannot write the report: %w; name a file in a folder that exists", err)
	}
	fmt.Fprintln(os.Stderr, "Wrote", path)
	return nil
}

// shards reads a run's shards to show them. The rest of the run can be shown without.
func (w *workspace) shards(r *state.Run) []view.ShardStatus {
	shards, err := view.ReadShards(w.store, r)
	if err != nil {
		term.Warn(err.Error())
	}
	return shards
}

// reportOptions name the folders of this machine that mean nothing to a reviewer.
func (w *workspace) reportOptions() view.ReportOptions {
	home, _ := os.UserHomeDir() // without one there is none to hide
	folders := map[string]string{home: "~"}
	folders[w.CommonDir], folders[w.Root] = ".git", "."
	for _, dir := range w.OwnWorktrees() {
		folders[dir] = "."
	}
	return view.ReportOptions{Folders: folders}
}
