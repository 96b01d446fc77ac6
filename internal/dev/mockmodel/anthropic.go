package mockmodel

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

type request struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	Tools  []struct {
		Name string `json:"name"`
	} `json:"tools"`
	Messages []struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"` // a string or a list of blocks
	} `json:"messages"`
}

type message struct {
	ID         string  `json:"id,omitempty"`
	Type       string  `json:"type,omitempty"`
	Role       string  `json:"role,omitempty"`
	Model      string  `json:"model,omitempty"`
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason,omitempty"`
	Usage      usage   `json:"usage"`
}

type block struct {
	Type  string            `json:"type"`
	Text  *string           `json:"text,omitempty"`
	ID    string            `json:"id,omitempty"`
	Name  string            `json:"name,omitempty"`
	Input map[string]string `json:"input,omitzero"`
}

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

type delta struct {
	Type        string  `json:"type,omitempty"`
	Text        *string `json:"text,omitempty"`
	PartialJSON string  `json:"partial_json,omitempty"`
	StopReason  string  `json:"stop_reason,omitempty"`
}

type apiError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

type event struct {
	Type    string   `json:"type"`
	Index   int      `json:"index"`
	Message message  `json:"message,omitzero"`
	Block   block    `json:"content_block,omitzero"`
	Delta   delta    `json:"delta,omitzero"`
	Usage   usage    `json:"usage,omitzero"`
	Error   apiError `json:"error,omitzero"`
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	id, step := s.next(r, req.summary())
	if strings.HasPrefix(r.URL.Path, opencodePath) {
		step = step.forOpencode()
	}
	maps.Copy(w.Header(), step.Header)
	switch {
	case step.Hang:
	case step.Status != 0:
		writeJSON(w, step.Status, event{Type: "error", Error: apiError{step.ErrorType, step.Text}})
	case req.Stream:
		stream(w, step.message(id, req.Model))
	default: // After some errors claude asks again without streaming.
		writeJSON(w, http.StatusOK, step.message(id, req.Model))
	}
}

func (r request) summary() Request {
	call := Request{Model: r.Model}
	var prompt []string
	for _, m := range r.Messages {
		switch {
		case m.Role == "assistant":
			call.Turn++
		case call.Turn > 0:
			call.History = append(call.History, contentTexts(m.Content)...)
		case m.Role == "user":
			prompt = append(prompt, contentTexts(m.Content)...)
		}
	}
	call.Prompt = strings.Join(prompt, "\n")
	for _, tool := range r.Tools {
		call.Tools = append(call.Tools, tool.Name)
	}
	return call
}

func contentTexts(content json.RawMessage) []string {
	var plain string
	if json.Unmarshal(content, &plain) == nil {
		return []string{plain}
	}
	var blocks []struct {
		Text    *string         `json:"text"`
		Content json.RawMessage `json:"content"` // of a tool's result
	}
	_ = json.Unmarshal(content, &blocks) // Anything else holds no text.
	var texts []string
	for _, b := range blocks {
		if b.Text != nil {
			texts = append(texts, *b.Text)
		} else if b.Content != nil {
			texts = append(texts, contentTexts(b.Content)...)
		}
	}
	return texts
}

func (s Step) message(id int64, model string) message {
	content, stop := block{Type: "text", Text: &s.Text}, "end_turn"
	if s.Tool != "" {
		content, stop = block{Type: "tool_use", ID: fmt.Sprint("toolu_", id), Name: s.Tool, Input: map[string]string{}}, "tool_use"
		maps.Copy(content.Input, s.Input)
	}
	return message{
		ID: fmt.Sprint("msg_", id), Type: "message", Role: "assistant", Model: model,
		Content: []block{content}, StopReason: stop, Usage: usage{Input: 1000, Output: 50},
	}
}

// stream sends m as server-sent events: each part empty at first, then its contents.
func stream(w http.ResponseWriter, m message) {
	opening, content := m, m.Content[0]
	opening.Content, opening.StopReason = []block{}, ""
	contents := delta{Type: "text_delta", Text: content.Text}
	if content.Type == "text" {
		content.Text = new("")
	} else {
		contents = delta{Type: "input_json_delta", PartialJSON: marshal(content.Input)}
		content.Input = map[string]string{}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range []event{
		{Type: "message_start", Message: opening},
		{Type: "content_block_start", Block: content},
		{Type: "content_block_delta", Delta: contents},
		{Type: "content_block_stop"},
		{Type: "message_delta", Delta: delta{StopReason: m.StopReason}, Usage: m.Usage},
		{Type: "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", e.Type, marshal(e))
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, marshal(body))
}

// marshal is for this file's types, which always can be.
func marshal(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}
