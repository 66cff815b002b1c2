<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.hollowmark</groupId>
    <artifactId>hollowmark</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>controllers</artifactId>
  <description>The part of kube-controller-manager that workloads need</description>

  <dependencies>
    <dependency>
      <groupId>io.hollowmark</groupId>
      <artifactId>kube-client</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.hollowmark</groupId>
      <artifactId>testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hollowmark</groupId>
      <artifactId>apiserver</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hollowmark</groupId>
      <artifactId>hollow-node</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.hollowmark</groupId>
      <artifactId>scheduler-core</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
