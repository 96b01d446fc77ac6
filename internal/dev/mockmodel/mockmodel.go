// Package mockmodel is a scripted stand-in for the Anthropic, OpenAI and Gemini
// APIs, on loopback, so that tests can run real agent CLIs without an account.
package mockmodel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// maxTurns ends a script that never does; an agent would follow it for ever.
const maxTurns = 100

// A Script chooses the model's next step. prompt is the text of the user's
// first message, which includes whatever the CLI adds to it, and turn counts
// the steps already taken in that conversation. Calls may overlap.
type Script func(prompt string, turn int) Step

// A Step is one response: a failure if Status is set, else a use of a tool if
// Tool is set, else the final Text.
type Step struct {
	Text string // the answer, or the failure's message

	Tool  string
	Input map[string]string

	Status    int
	ErrorType string
	Header    http.Header // sent with a success too

	// Hang sends nothing until the client gives up or the server closes.
	Hang bool
}

// A Request is one call to the model.
type Request struct {
	Model string
	// Prompt and Turn are as for a Script.
	Prompt string
	Turn   int
	// History holds, in order, what the model has been told since the prompt:
	// the results of tools, and the words of hooks.
	History []string
	Tools   []string // the names of those on offer
	// Body is the JSON as it came.
	Body []byte
}

// Say ends the conversation with text.
func Say(text string) Step {
	return Step{Text: text}
}

// Bash runs a shell command in the agent's folder.
func Bash(command string) Step {
	return Step{Tool: "Bash", Input: map[string]string{"command": command}}
}

// Write creates a file.
func Write(path, content string) Step {
	return Step{Tool: "Write", Input: map[string]string{"file_path": path, "content": content}}
}

// Fail answers with an API error, such as 401 and "authentication_error".
func Fail(status int, errorType, message string) Step {
	return Step{Status: status, ErrorType: errorType, Text: message}
}

// BadKey rejects the API key.
func BadKey() Step {
	return Fail(http.StatusUnauthorized, "authentication_error", "invalid x-api-key")
}

// Throttle is a rate limit that names no end.
func Throttle() Step {
	return Fail(http.StatusTooManyRequests, "rate_limit_error", "Too many requests")
}

// Overloaded is the API's own status for too much demand.
func Overloaded() Step {
	return Fail(529, "overloaded_error", "Overloaded")
}

// Hang never answers.
func Hang() Step {
	return Step{Hang: true}
}

// UsageLimit is a full five-hour window. With claude it needs SubscriptionEnv.
func UsageLimit(reset time.Time) Step {
	return Throttle().WithWindow(1, reset).with("status", "rejected")
}

// WithWindow says how full, from 0 to 1, the five-hour window is. It needs SubscriptionEnv.
func (s Step) WithWindow(used float64, reset time.Time) Step {
	return s.with("status", "allowed").with("representative-claim", "five_hour").with("reset", reset.Unix()).
		with("5h-utilization", used).with("5h-reset", reset.Unix()).
		with("overage-status", "rejected").with("overage-disabled-reason", "org_level_disabled")
}

// WithOverage serves the step at a charge, the window being full. It needs SubscriptionEnv.
func (s Step) WithOverage(reset time.Time) Step {
	s = s.WithWindow(1, reset).with("status", "rejected").with("overage-status", "allowed")
	s.Header.Del(limitHeader + "overage-disabled-reason")
	return s
}

const limitHeader = "anthropic-ratelimit-unified-"

// limitReset is when a UsageLimit lifts.
func (s Step) limitReset() (time.Time, bool) {
	seconds, err := strconv.ParseInt(s.Header.Get(limitHeader+"reset"), 10, 64)
	return time.Unix(seconds, 0), err == nil
}

func (s Step) with(name string, value any) Step {
	header := http.Header{}
	maps.Copy(header, s.Header)
	header.Set(limitHeader+name, fmt.Sprint(value))
	s.Header = header
	return s
}

// Steps is the script that takes the given steps, whatever the prompt, and
// then says "Done.".
func Steps(steps ...Step) Script {
	return func(_ string, turn int) Step {
		if turn < len(steps) {
			return steps[turn]
		}
		return Say("Done.")
	}
}

// A Server is a running mock. It keeps no conversation, so any number of
// agents can share it.
type Server struct {
	server   *httptest.Server
	answer   func(Request) Step
	closed   chan struct{}
	closing  sync.Once
	requests atomic.Int64
}

// Start serves script until Close.
func Start(script Script) *Server {
	return Serve(func(r Request) Step { return script(r.Prompt, r.Turn) })
}

// Serve is Start for a script that needs the whole request. Calls may overlap.
func Serve(answer func(Request) Step) *Server {
	s := &Server{answer: answer, closed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.respond)
	mux.HandleFunc("POST "+opencodePath+"/v1/messages", s.respond)
	mux.HandleFunc("POST /v1/responses", s.respondOpenAI)
	mux.HandleFunc("POST /v1beta/models/{call}", s.respondGemini)
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // One that is cut short does not decode.
		r.Body = io.NopCloser(bytes.NewReader(body))
		mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), bodyKey{}, body)))
	}))
	return s
}

type bodyKey struct{}

// next counts a call and chooses its step. One that hangs is returned once it has.
func (s *Server) next(r *http.Request, call Request) (id int64, step Step) {
	id = s.requests.Add(1)
	call.Body, _ = r.Context().Value(bodyKey{}).([]byte)
	step = Fail(http.StatusBadRequest, "invalid_request_error", "the mock's script does not end")
	if call.Turn < maxTurns {
		step = s.answer(call)
	}
	if step.Hang {
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
	}
	return id, step
}

// Close stops the server once the script's calls have returned.
func (s *Server) Close() {
	s.closing.Do(func() { close(s.closed) })
	s.server.Close()
}

// URL is the API's base address.
func (s *Server) URL() string {
	return s.server.URL
}

// Requests counts the calls to the model so far.
func (s *Server) Requests() int {
	return int(s.requests.Load())
}

// ClaudeEnv returns the variables that point claude at the server and at
// nothing else. Use them in a cleared environment, with a throw-away HOME.
func (s *Server) ClaudeEnv() []string {
	return s.claudeEnv("ANTHROPIC_API_KEY=dummy-key")
}

// SubscriptionEnv is ClaudeEnv for a subscription in place of an API key.
func (s *Server) SubscriptionEnv() []string {
	return s.claudeEnv("CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
}

func (s *Server) claudeEnv(login string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL(),
		login,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_TELEMETRY=1",
		"DISABLE_ERROR_REPORTING=1",
	}
}
