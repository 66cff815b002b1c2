package io.hollowmark.kube.yaml;

import java.util.List;
import org.yaml.snakeyaml.scanner.Scanner;
import org.yaml.snakeyaml.tokens.DocumentStartToken;
import org.yaml.snakeyaml.tokens.Token;

/**
 * Supplies the {@code ---} that YAML requires between two documents where one JSON document follows
 * another, as jq writes them and kubectl reads them.
 */
final class JsonStreamScanner implements Scanner {
  private final Scanner tokens;
  private int depth;
  private boolean afterJsonDocument;

  JsonStreamScanner(Scanner tokens) {
    this.tokens = tokens;
  }

  @Override
  public boolean checkToken(Token.ID... choices) {
    return separatorDue()
        ? choices.length == 0 || List.of(choices).contains(Token.ID.DocumentStart)
        : tokens.checkToken(choices);
  }

  @Override
  public Token peekToken() {
    boolean due = separatorDue();
    Token next = tokens.peekToken();
    return due ? new DocumentStartToken(next.getStartMark(), next.getStartMark()) : next;
  }

  @Override
  public Token getToken() {
    Token token = separatorDue() ? peekToken() : tokens.getToken();
    afterJsonDocument = false;
    switch (token.getTokenId()) {
      case FlowMappingStart, FlowSequenceStart, BlockMappingStart, BlockSequenceStart -> depth++;
      case BlockEnd -> depth--;
      case FlowMappingEnd, FlowSequenceEnd -> {
        depth--;
        afterJsonDocument = depth == 0;
      }
      default -> {}
    }
    return token;
  }

  @Override
  public void resetDocumentIndex() {
    tokens.resetDocumentIndex();
  }

  private boolean separatorDue() {
    return afterJsonDocument
        && tokens.checkToken(Token.ID.FlowMappingStart, Token.ID.FlowSequenceStart);
  }
}
