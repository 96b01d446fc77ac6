# The model of the stored run `asking`, for scripted-claude.
prompt=$(cat)
case $prompt in *'You are the verifier'*) echo 'VERDICT: PASS'; exit ;; esac
echo "$RALPH_UNIT" >> "$WORK/calls"
tokens 1000 100
case $RALPH_UNIT:$prompt in
US-001:*'Answer: In March.'*) echo 'Plant in March.' > docs/US-001.txt; echo 'NOTE: Frost is not covered.' ;;
US-001:*) echo 'QUESTION: When do we plant?' ;;
US-002:*'Answer: In March.'*'Answer: By hand.'*) echo 'Prune by hand.' >> docs/US-002.txt ;;
US-002:*) echo 'Pruning' > docs/US-002.txt; echo 'QUESTION: How do we prune?' ;;
US-003:*) echo 'Apples keep.' > docs/apples.txt; echo 'Finished the page on apples.' ;;
US-004:*) echo "Pears ripen." > docs/pears.txt ;;
esac
