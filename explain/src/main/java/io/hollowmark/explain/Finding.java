package io.hollowmark.explain;

import java.util.List;

/**
 * One cause that holds up one workload.
 *
 * @param count how many pods it holds up
 * @param nodes those to blame; none when the fault is the template's
 * @param advice empty when none follows from the evidence
 */
public record Finding(
    String cause, String object, int count, List<String> nodes, String evidence, String advice) {}
