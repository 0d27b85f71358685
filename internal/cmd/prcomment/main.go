// Command prcomment puts Markdown files into one comment on a pull request, which it updates in place. Where it may not, as
// on a fork's pull request, the job summary has them. It reads the variables that GitHub Actions sets, and
// GITHUB_TOKEN, PULL_REQUEST and NOTE, which heads the comment.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

const (
	marker = "<!-- slipway report -->\n"
	// limit is GitHub's, in characters.
	limit = 65536
	// workflowUser writes the comments of a workflow's token.
	workflowUser = "github-actions[bot]"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	result, err := run(ctx, os.Getenv, os.Args[1:])
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	fmt.Println(result)
}

// run returns what it did.
func run(ctx context.Context, env func(string) string, files []string) (string, error) {
	body := marker + env("NOTE")
	if len(files) == 0 { // or the report of an earlier commit would stay
		body += "\n\n**There is no report: the run failed, and its log says why.**\n"
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		body += "\n\n" + string(text)
	}
	summary := env("GITHUB_STEP_SUMMARY")
	if summary != "" {
		if err := os.WriteFile(summary, []byte(body), 0o600); err != nil {
			return "", err
		}
	}
	if utf8.RuneCountInString(body) > limit {
		body = marker + "\nThe reports are too long for a comment. The job summary has them.\n"
	}
	result, err := post(ctx, env, body)
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok && refusal.Response.StatusCode == http.StatusForbidden && summary != "" {
		return "This run may not comment, so the report is in the job summary alone.", nil
	}
	return result, err
}

func post(ctx context.Context, env func(string) string, body string) (string, error) {
	owner, repo, _ := strings.Cut(env("GITHUB_REPOSITORY"), "/")
	number, err := strconv.Atoi(env("PULL_REQUEST"))
	if err != nil || repo == "" || env("GITHUB_TOKEN") == "" {
		return "", errors.New("set GITHUB_REPOSITORY to OWNER/NAME, PULL_REQUEST to its number, and GITHUB_TOKEN")
	}
	api := cmp.Or(env("GITHUB_API_URL"), "https://api.github.com")
	client, err := github.NewClient(github.WithAuthToken(env("GITHUB_TOKEN")), github.WithURLs(&api, nil))
	if err != nil {
		return "", err
	}
	author, request := cmp.Or(env("COMMENT_AUTHOR"), workflowUser), github.IssueCommentRequest{Body: body}
	for comment, err := range client.Issues.ListCommentsIter(ctx, owner, repo, number, &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: 100}}) {
		if err != nil {
			return "", fmt.Errorf("listing the comments: %w", err)
		}
		// Anyone can write the marker.
		if comment.GetUser().GetLogin() == author && strings.HasPrefix(comment.GetBody(), strings.TrimSpace(marker)) {
			_, _, err := client.Issues.UpdateComment(ctx, owner, repo, comment.GetID(), request)
			return "Updated the comment.", err
		}
	}
	_, _, err = client.Issues.CreateComment(ctx, owner, repo, number, request)
	return "Added a comment.", err
}
