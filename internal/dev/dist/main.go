// Command dist builds the release archives and their checksums. Run it from
// the repository's root, as `make dist` does.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const (
	program     = "ralph-fanout"
	mainPackage = "./cmd/" + program
)

// A target is a system and a processor, as Go names them.
type target struct{ os, arch string }

func main() {
	version := flag.String("version", "devel", "what --version prints, and part of the archives' names")
	targets := flag.String("targets", "", "OS/ARCH pairs, separated by spaces")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := release(ctx, *version, strings.Fields(*targets), *out)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(ctx context.Context, version string, targets []string, out string) error {
	if len(targets) == 0 {
		return fmt.Errorf("no target; give some, as in -targets %q", "linux/amd64 darwin/arm64")
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, pair := range targets {
		system, arch, ok := strings.Cut(pair, "/")
		if !ok {
			return fmt.Errorf("the target %q is not OS/ARCH, such as linux/amd64", pair)
		}
		name := strings.Join([]string{program, version, system, arch}, "_")
		archive, err := target{system, arch}.archive(ctx, name, version)
		if err != nil {
			return fmt.Errorf("%s: %w", pair, err)
		}
		path := filepath.Join(out, name+".tar.gz")
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		fmt.Println(path)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), filepath.Base(path))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// archive builds the program and packs it, in a folder called name.
func (t target) archive(ctx context.Context, name, version string) ([]byte, error) {
	// Before the build, which takes far longer to fail.
	linked, err := t.linked(ctx)
	if err != nil {
		return nil, err
	}
	licences, err := notices(linked)
	if err != nil {
		return nil, err
	}
	files, err := documents(os.DirFS("."))
	if err != nil {
		return nil, err
	}
	tmp, err := os.MkdirTemp("", "ralph-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tmp)
	path := filepath.Join(tmp, program)
	if _, err := t.goTool(ctx, "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", path, mainPackage); err != nil {
		return nil, err
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return pack(name, append(files, file{program, 0o755, binary}, file{"THIRD_PARTY_NOTICES.txt", 0o644, licences}))
}

func (t target) goTool(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := proc.Command(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, stderr.Bytes())
	}
	return out, nil
}
